// The documents of docs/reports.md, as far as the pages read them.

type Better = "lower" | "higher";

interface Case {
  name: string;
  params: Record<string, string | undefined>;
  version?: number;
}
interface SeriesName extends Case {
  id: string;
  hardware: string;
  metric: string;
  unit: string;
  better: Better;
}
interface Commit {
  commit: string;
  subject: string;
  time: string;
}
interface Step {
  before: number;
  after: number;
  change: number | null;
}
interface CommitRange {
  good: string;
  bad: string;
}

interface Move extends SeriesName, Step, CommitRange {
  kind: string;
  recovered_at: string;
  recent: number[];
}
interface Alert extends CommitRange {
  id: string;
  state: string;
  opened: string;
  commit: string;
  reason: string;
  url: string;
  series_count: number;
  series: Move[];
}
interface Remark extends Case {
  kind: string;
  hardware: string;
  metric: string;
  id: string;
  text: string;
}
interface Suite {
  suite: string;
  hardware: string;
  metric: string;
  better: Better;
  series_count: number;
  places: number[];
  values: number[];
}
interface Overview {
  project: string;
  branch: string;
  generated: string;
  commit_url: string;
  health: string;
  views: string[];
  series_count: number;
  commits: Commit[];
  other_commits: Commit[];
  hardware: { name: string; commit: string; time: string; series_count: number }[];
  alerts: Alert[];
  alert_count: number;
  moves: Move[];
  remarks: Remark[];
  remark_count: number;
  suites: Suite[];
}

interface IndexedSeries extends SeriesName {
  suite: string;
  value: number | null;
  change: number | null;
  alert: boolean;
}
interface Series extends SeriesName {
  exact: boolean;
  threshold: number;
  commits: string[];
  values: number[];
  bands: { first: number; last: number; level: number; low: number; high: number }[];
  changes: (Step & { index: number })[];
  toolchains: { index: number; text: string }[];
  alerts: (CommitRange & { id: string; state: string; recovered_at: string; url: string })[];
  related: SeriesName[];
}

interface Sides {
  base: number | null;
  head: number | null;
}
interface Cost {
  name: string;
  file?: string;
  line?: number;
  cost: number;
}
interface CostChange extends Omit<Cost, "cost">, Sides {}
interface Cause {
  function: string;
  file: string;
  line: number;
  edited: boolean;
  findings?: string[];
  picture: string;
}
interface VerdictRow extends SeriesName, Sides {
  suite?: string;
  change: number | null;
  interval: [number, number] | null;
  tolerance: number | null;
  evidence: string;
  verdict: string | null;
  blocks: boolean | null;
  note?: string;
  beside?: Record<string, Sides & { unit: string }>;
  functions?: CostChange[];
  cause?: Cause;
}
interface Verdict {
  passed: boolean | null;
  outcome?: "passed" | "failed" | "undecided";
  judged_by: string;
  base: { commit: string | null };
  head: { commit: string | null };
  rows: VerdictRow[];
  notes?: string[];
  summaries?: { suite: string; hardware: string; metric: string; cases: number; change: number }[];
}
interface Details {
  unit: string;
  samples?: number[];
  functions?: Cost[];
}

interface KernelLine {
  backend: string;
  values: (number | null)[];
  ids: string[];
}
interface KernelChart extends Case {
  hardware: string;
  unit: string;
  limit: number | null;
  shapes: string[];
  lines: KernelLine[];
  picture: string;
}

interface Recipe {
  recipe: string;
  baseline: boolean;
  status: string;
  reason: string;
  speedup: number | null;
  weights: number | null;
  memory: number | null;
  metrics: Record<string, { value: number; unit: string; id: string } | undefined>;
}
interface RecipeGroup extends Case {
  hardware: string;
  model: string;
  shape: string;
  device: string;
  recipes: Recipe[];
}

declare const pawlData: {
  live: boolean;
  overview(): Promise<Overview>;
  index(): Promise<{ series: IndexedSeries[] }>;
  series(id: string): Promise<Series>;
  compare(base: string, head: string): Promise<Verdict>;
  details(commit: string, id: string): Promise<Details | null>;
  kernels(): Promise<{ charts: KernelChart[] }>;
  recipes(): Promise<{ groups: RecipeGroup[] }>;
};
