// The types that the pages' scripts share.

declare const Chart: typeof import("chart.js").Chart;
type ChartConfig = import("chart.js").ChartConfiguration<"line" | "scatter">;
type ChartPlugin = import("chart.js").Plugin<"line" | "scatter">;
type Axis = NonNullable<NonNullable<import("chart.js").ChartOptions<"line">["scales"]>[string]>;

/** Whatever is empty or false shows nothing. */
type Content = Node | string | false | null | undefined | Content[];
type Attributes = Record<string, string | number | boolean | undefined>;
type Settings = Record<string, string>;
/** A value and its text. */
type Choice = [string, string];
type Tone = "good" | "bad" | "warn" | "plain";

interface Site {
  overview: Overview;
  commits: Commits;
}
type View = (site: Site) => Promise<Content>;

interface Column<Row> {
  title: string;
  /** `main` heads the row on a phone, where `extra` is left out. */
  kind?: "main" | "number" | "text" | "extra";
  /** Only a screen reader gets the title. */
  untitled?: boolean;
  cell: (row: Row) => Content;
  /** Makes the column sortable. */
  order?: (row: Row) => string | number | null | undefined;
}
interface TableOptions<Row> {
  label: string;
  pageSize?: number;
  pageKey?: string;
  isCurrent?: (row: Row) => boolean;
}

interface Point {
  x: number;
  y: number;
}
interface TimelineLine {
  label: string;
  style: number;
  points: Point[];
}
/** Places: `from` to `to` are shown, of `first` to `last`. */
interface Zoom {
  first: number;
  last: number;
  from: number;
  to: number;
}
/** A labelled rule, with shading up to `until`. */
interface Mark {
  place: number;
  until?: number;
  text: string;
  colour: string;
  dash: number[];
}
interface Timeline {
  id: string;
  label: string;
  commits: Commits;
  lines: TimelineLine[];
  zoom: Zoom;
  format: (value: number, digits: number) => string;
  pick: (place: number) => void;
  picked?: number;
  bands?: { from: number; to: number; low: number; high: number }[];
  marks?: Mark[];
  scale?: string;
  tall?: boolean;
}

/** `loss` is in percent, and `size` is relative to the baseline. */
interface RatedRecipe extends Recipe {
  loss: number | null;
  size: number | null;
  unbeaten: boolean;
}
