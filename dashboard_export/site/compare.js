// Compares any two commits: pawl's verdict and its rows, or only the values where a static site has no verdict.
"use strict";

/** The verdicts, from the worst to the least interesting. */
const VERDICT_ORDER = [
  "failed",
  "regressed",
  "improved",
  "not_judged",
  "broken_trunk",
  "flaky",
  "missing",
  "inconclusive",
  "new",
  "unchanged",
];

/** @param {VerdictRow} row */
function verdictOf(row) {
  return row.verdict ?? "not_judged";
}

/**
 * A halving is as large as a doubling.
 * @param {VerdictRow} row
 */
function moveSize(row) {
  return Math.min(100, Math.abs(Math.log1p(Math.max(-1, row.change ?? 0))));
}

/**
 * @param {VerdictRow} a
 * @param {VerdictRow} b
 */
function worstFirst(a, b) {
  return (
    Number(b.blocks) - Number(a.blocks) ||
    VERDICT_ORDER.indexOf(verdictOf(a)) - VERDICT_ORDER.indexOf(verdictOf(b)) ||
    moveSize(b) - moveSize(a)
  );
}

/** @param {VerdictRow} row */
function isProved({ verdict }) {
  return verdict === "regressed" || verdict === "improved";
}

/**
 * Only a change that the verdict confirms is called better or worse.
 * @param {VerdictRow} row
 */
function rowChange(row) {
  return isProved(row) ? changeLabel(row.change, row.better) : h("span", "change plain", formatChange(row.change));
}

/**
 * @param {Site} site
 * @param {string} base
 * @param {string} head
 */
function commitPickers({ overview, commits }, base, head) {
  /** @type {(commit: Commit, note: string) => Choice} */
  const choice = ({ commit, subject }, note) => [
    abbreviated(commit),
    `${shortHash(commit)}${note}  ${subject.slice(0, 90)}`,
  ];
  const choices = [
    ...overview.other_commits.map((commit) => choice(commit, ` (off ${overview.branch})`)).reverse(),
    ...overview.commits.map((commit) => choice(commit, "")).reverse(),
  ];
  /** @type {(label: string, key: string, chosen: string) => HTMLElement} */
  const picker = (label, key, chosen) =>
    field(
      label,
      selectFor(key, choices, abbreviated(commits.find(chosen)?.commit ?? chosen), { base, head, page: "" }),
      "wide",
    );
  return h(
    "div",
    "filters",
    picker("Base", "base", base),
    picker("Head", "head", head),
    buttonFor("swap", "Swap", { base: head, head: base, page: "" }),
  );
}

/**
 * @param {Site} site
 * @param {Verdict} verdict
 */
function verdictBanner({ commits }, { rows, passed, outcome, base, head }) {
  /** @param {string} name */
  const count = (name) => rows.filter((row) => verdictOf(row) === name).length;
  const found = ["failed", "regressed", "improved", "missing"].filter(count);
  const counts = found.map((name) => `${formatCount(count(name))} ${name}`).join(", ");
  const title = passed === null ? "Values without a verdict" : counts;
  const check =
    outcome === "undecided"
      ? badge("inconclusive", "undecided")
      : passed !== null && badge(passed ? "healthy" : "failed", passed ? "passes the check" : "fails the check");
  const quiet =
    count("unchanged") + count("inconclusive") > 0 ? "Nothing regressed or improved" : "Nothing was measured at both";
  return banner(
    passed === null ? "not_judged" : (found[0] ?? "unchanged"),
    h(
      "div",
      "heading",
      h("div", "row", h("h2", {}, title || quiet), check),
      h("p", "muted", commits.label(base.commit ?? ""), " → ", commits.label(head.commit ?? "")),
    ),
  );
}

/**
 * @param {Site} site
 * @param {Verdict} verdict
 */
function verdictNotes({ overview }, { rows, base, head, notes = [], summaries = [], judged_by: judge }) {
  const means = summaries
    .filter(({ metric }) => metric === (setting("metric") || "time"))
    .slice(0, 6)
    .map(
      ({ suite, hardware, metric, cases, change: fraction }) =>
        `${suite || "no suite"}${overview.hardware.length > 1 ? ` on ${hardware}` : ""} ${formatChange(fraction)} (${metric}, ${counted(cases, "case")})`,
    );
  return [
    ...notes,
    means.length > 0 && `Geometric means: ${means.join("; ")}.`,
    rows.some((row) => row.metric === "time" && row.evidence === "tolerance" && isProved(row)) && [
      "Two separate runs can differ by noise alone. ",
      h("code", {}, `pawl ab ${shortHash(base.commit ?? "")} ${shortHash(head.commit ?? "")}`),
      " times both commits in turn, and proves a change in time.",
    ],
    judge !== "pawl" && [
      "This site holds no verdict on these two commits, so a change here may be noise. ",
      h("code", {}, `pawl compare ${shortHash(base.commit ?? "")} ${shortHash(head.commit ?? "")}`),
      " judges them, and pawl serve judges any pair.",
    ],
  ].map((note) => note && h("p", "muted small", note));
}

/**
 * @param {Site} site
 * @param {VerdictRow[]} all
 * @param {VerdictRow | undefined} explained
 */
function verdictResults({ overview }, all, explained) {
  const matching = all.filter(currentFilter());
  const wanted = setting("verdict");
  const rows = matching.filter((row) => !wanted || verdictOf(row) === wanted);
  /** @type {Choice[]} */
  const tabs = VERDICT_ORDER.flatMap((name) => {
    const count = matching.filter((row) => verdictOf(row) === name).length;
    return count > 0 || name === wanted ? [[name, `${name.replace("_", " ")} ${formatCount(count)}`]] : [];
  });
  const scaled = rows.filter((row) => isProved(row) || row.verdict === null);
  const largest = scaled.reduce((most, row) => Math.max(most, moveSize(row)), 0.1);
  return [
    h("div", "row", tabsFor("verdict", "Verdict", [["", `all ${formatCount(matching.length)}`], ...tabs])),
    rows.length === 0
      ? nothingHere("No row matches. Try fewer words, or set a filter to All.")
      : tableCard({ label: "Verdicts", pageSize: 25, isCurrent: (row) => row === explained }, rows, [
          {
            title: "Verdict",
            untitled: true,
            cell: (row) => [badge(verdictOf(row)), row.blocks && h("div", "params", "blocks")],
          },
          {
            title: "Case",
            kind: "main",
            order: caseText,
            cell: (row) => [
              caseLabel(row, row.id && row.metric !== "status" ? addressWith({ row: row.id, costs: "" }) : ""),
              row.note && h("div", "muted small", row.note),
            ],
          },
          { title: "Metric", order: ({ metric }) => metric, cell: (row) => metricLabel(row, overview) },
          { title: "Base", kind: "number", cell: (row) => formatValue(row.base, row.unit) },
          { title: "Head", kind: "number", cell: (row) => formatValue(row.head, row.unit) },
          {
            title: "Change",
            kind: "number",
            order: (row) => row.change,
            cell: (row) => row.change !== null && rowChange(row),
          },
          {
            title: "Size of the change",
            kind: "extra",
            untitled: true,
            cell: (row) =>
              row.change !== null &&
              signedBar((Math.sign(row.change) * moveSize(row)) / largest, lookOf(verdictOf(row))[0]),
          },
          { title: "Evidence", kind: "text", cell: ({ evidence }) => evidence },
        ]),
  ];
}

/**
 * @param {Site} site
 * @param {Verdict} verdict
 */
async function verdictSections(site, verdict) {
  const rows = [...verdict.rows].sort(worstFirst);
  const measured = rows.filter(({ id, metric }) => id && metric !== "status");
  const explained = measured.find(({ id }) => id === setting("row")) ?? measured.find(currentFilter());
  return [
    h("section", {}, verdictBanner(site, verdict), h("div", "heading", verdictNotes(site, verdict))),
    explained && (await rowDetail(verdict, explained)),
    h(
      "section",
      { id: "verdicts" },
      heading("h2", "Every row", "Pick a case to see its samples and where its cost moved."),
      searchable("softmax bf16 -naive", seriesFilters(rows), () => verdictResults(site, rows, explained)),
    ),
  ];
}

/** @type {View} */
async function compareView(site) {
  const { commits } = site;
  if (commits.all.length === 0) return emptyStore(site);
  const newestFirst = [...commits.baseline].reverse().concat([...site.overview.other_commits].reverse());
  const head = setting("head") || abbreviated(newestFirst[0].commit);
  const place = commits.placeOf(head);
  const earlier = place ? commits.baseline[place - 1] : newestFirst.find((commit) => commit !== commits.find(head));
  const base = setting("base") || abbreviated(earlier?.commit ?? "");
  if (!base)
    return notice("Only one commit has been measured", "Measure another, and the two can be compared here.", [
      "pawl run",
    ]);
  // A revision that is not stored leaves the pickers in place, to choose another.
  const sections = await pawlData.compare(base, head).then(
    (verdict) => verdictSections(site, verdict),
    (error) => h("p", { class: "card", role: "alert" }, error.message),
  );
  return [h("section", {}, heading("h1", "Compare"), commitPickers(site, base, head)), sections];
}
