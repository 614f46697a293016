// The overview: is the baseline branch healthy?
"use strict";

const HEALTH_WORDS = new Map([
  ["healthy", "is healthy"],
  ["suspect", "may have regressed"],
  ["regressed", "has regressed"],
  ["failing", "has failing benchmarks"],
]);

/** @param {Site} site */
function emptyStore({ overview }) {
  const elsewhere = overview.other_commits.length;
  return notice(
    `No results on ${overview.branch} yet`,
    [
      `Measure a commit of ${overview.branch} with no uncommitted changes, and it appears here.`,
      elsewhere > 0 && [
        ` The store has ${counted(elsewhere, "other commit")}, for `,
        h("a", { href: "#/compare" }, "Compare"),
        ".",
      ],
    ],
    [
      "pawl init          # find the benchmarks, and write pawl.yml",
      "pawl run           # measure this commit, and store it",
      "pawl record FILE   # or store another tool's results",
      ...(pawlData.live ? [] : ["pawl dashboard DIR # then write this site again"]),
    ],
  );
}

/** @param {Site} site */
function healthBanner({ overview, commits }) {
  const { branch, health } = overview;
  const newest = commits.baseline[commits.baseline.length - 1];
  return banner(
    health,
    heading(
      "h1",
      `${branch} ${HEALTH_WORDS.get(health) ?? health}`,
      newest && ["Measured up to ", commits.label(newest.commit), ` · ${formatTime(newest.time)}`],
    ),
    facts([
      ["Open alerts", formatCount(overview.alert_count)],
      ["Series", h("a", { href: "#/series" }, formatCount(overview.series_count))],
      ["Commits", formatCount(commits.baseline.length)],
      ["Hardware", formatCount(overview.hardware.length)],
    ]),
  );
}

/**
 * @param {Site} site
 * @returns {Column<Move>[]}
 */
function moveColumns({ overview }) {
  return [
    { title: "Case", kind: "main", cell: (move) => caseLabel(move, seriesAddress(move.id)) },
    { title: "Metric", cell: (move) => metricLabel(move, overview) },
    { title: "Before", kind: "number", cell: (move) => formatValue(move.before, move.unit) },
    { title: "After", kind: "number", cell: (move) => formatValue(move.after, move.unit) },
    { title: "Change", kind: "number", cell: (move) => changeLabel(move.change, move.better) },
    {
      title: "Recent",
      untitled: true,
      cell: (move) => sparkline(move.recent, move.before, toneOf(move.change, move.better)),
    },
  ];
}

/**
 * @param {Site} site
 * @param {Alert} alert
 */
function alertCard(site, alert) {
  const expanded = setting("alert") === alert.id;
  const matching = alert.series.filter(currentFilter());
  const title = alert.commit ? site.commits.label(alert.commit) : ["Somewhere in ", rangeLink(alert)];
  const about = [
    "Alert ",
    h("code", {}, alert.id),
    ` · opened ${formatTime(alert.opened)} · ${counted(alert.series_count, "series")}`,
    !alert.commit && [" · ", h("code", {}, `pawl bisect ${alert.id}`), " finds the commit"],
    alert.reason && ` · ${alert.reason}`,
  ];
  return h(
    "div",
    "card flush",
    h(
      "div",
      "row spread",
      h("div", "heading", h("div", "row", badge(alert.state), h("h3", {}, title)), h("p", "muted small", about)),
      h(
        "div",
        "row chips",
        matching.length > 3 &&
          buttonFor(`alert-${alert.id}`, expanded ? "Show fewer" : `Show ${matching.length - 3} more`, {
            alert: expanded ? "" : alert.id,
          }),
        alert.url && outsideLink(alert.url, "Issue ↗", "button"),
        h(
          "a",
          { class: "button", href: compareAddress(alert.good, alert.bad, { row: matching[0]?.id ?? "" }) },
          "Compare",
        ),
      ),
    ),
    table({ label: `Series of alert ${alert.id}` }, expanded ? matching : matching.slice(0, 3), moveColumns(site)),
  );
}

/** @param {Site} site */
function alertsSection(site) {
  const { alerts, alert_count: count } = site.overview;
  const matching = alerts.filter(({ series }) => series.some(currentFilter()));
  if (matching.length === 0) return "";
  const { shown, pager } = paged(matching, 3, "alerts");
  return h(
    "section",
    { id: "alerts" },
    heading(
      "h2",
      "Open alerts",
      count > alerts.length && [
        `The newest ${alerts.length} of ${formatCount(count)}. `,
        h("code", {}, "pawl alerts"),
        " lists them all.",
      ],
    ),
    shown.map((alert) => alertCard(site, alert)),
    pager,
  );
}

/** @param {Site} site */
function movesSection(site) {
  const moves = site.overview.moves.filter(currentFilter());
  return h(
    "section",
    { id: "moves" },
    heading("h2", "Largest recent moves"),
    moves.length === 0
      ? nothingHere("No move is blamed on a commit. pawl nightly also lists moves between runs of one commit.")
      : tableCard({ label: "Largest recent moves", pageSize: 8, pageKey: "moves" }, moves, [
          { title: "Kind", untitled: true, cell: (move) => badge(move.kind) },
          ...moveColumns(site),
          {
            title: "Commits",
            cell: (move) => [rangeLink(move, move.id), move.recovered_at && h("div", "params", "since recovered")],
          },
        ]),
  );
}

/** @param {Site} site */
function remarksSection({ overview }) {
  const remarks = overview.remarks.filter(currentFilter());
  const title = "Failing, flaky, drifting or stopped";
  const explanation = overview.remark_count > overview.remarks.length && [
    `${overview.remarks.length} of ${formatCount(overview.remark_count)}. `,
    h("code", {}, "pawl nightly"),
    " reports them all.",
  ];
  const options = { id: "remarks", label: "Remarks", title, explanation, pageSize: 8, pageKey: "remarks" };
  return tableSection(options, remarks, [
    { title: "Kind", untitled: true, cell: (remark) => badge(remark.kind) },
    {
      title: "Case",
      kind: "main",
      cell: (remark) => (remark.name ? caseLabel(remark, remark.id && seriesAddress(remark.id)) : "Every case"),
    },
    { title: "Metric", cell: (remark) => metricLabel(remark, overview) },
    { title: "What happened", kind: "text", cell: (remark) => remark.text },
  ]);
}

/** @param {Site} site */
function hardwareSection({ overview, commits }) {
  return tableSection({ id: "hardware", label: "Hardware", pageKey: "machines" }, overview.hardware, [
    {
      title: "Name",
      kind: "main",
      cell: ({ name }) => h("a", { class: "name", href: address("series", { hardware: name }) }, name),
    },
    { title: "Series", kind: "number", cell: (hardware) => formatCount(hardware.series_count) },
    { title: "Newest commit", kind: "text", cell: ({ commit }) => commits.label(commit) },
    { title: "Measured", kind: "number", cell: ({ time }) => formatTime(time, "minute") },
  ]);
}

/** @type {View} */
async function overviewView(site) {
  const { overview } = site;
  if (overview.health === "empty") return emptyStore(site);
  const names = overview.hardware.map(({ name }) => name);
  const fewEnough = names.length > 1 && names.length <= 4;
  const filter = fewEnough
    ? tabsFor("hardware", "Hardware", [["", "All hardware"], ...choicesOf(names)])
    : filterFor("Hardware", "hardware", names);
  const remarks = remarksSection(site);
  const failing = overview.health === "failing";
  return [
    h("section", {}, healthBanner(site), filter && h("div", "filters", filter)),
    failing && remarks,
    alertsSection(site),
    suitesSection(site),
    movesSection(site),
    !failing && remarks,
    hardwareSection(site),
  ];
}
