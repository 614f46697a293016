// The list of every series, to search and filter.
"use strict";

/** @type {Map<string, (series: IndexedSeries) => boolean>} */
const SERIES_STATES = new Map([
  ["alert", (series) => series.alert],
  ["worse", (series) => toneOf(series.change, series.better) === "bad"],
  ["better", (series) => toneOf(series.change, series.better) === "good"],
]);

/**
 * @param {IndexedSeries[]} all
 * @param {Overview} overview
 */
function seriesResults(all, overview) {
  const matching = all.filter(currentFilter()).filter(SERIES_STATES.get(setting("state")) ?? Boolean);
  const total = counted(all.length, "series");
  const count = matching.length === all.length ? total : `${formatCount(matching.length)} of ${total}`;
  return [
    h("p", { class: "muted", role: "status" }, count),
    matching.length === 0
      ? nothingHere("No series matches. Try fewer words, or set a filter to All.")
      : tableCard({ label: "Series" }, matching, [
          {
            title: "Case",
            kind: "main",
            order: caseText,
            cell: (series) => caseLabel(series, seriesAddress(series.id)),
          },
          { title: "Metric", order: ({ metric }) => metric, cell: (series) => metricLabel(series, overview) },
          { title: "Suite", kind: "text", order: ({ suite }) => suite, cell: ({ suite }) => suite },
          {
            title: "Newest",
            kind: "number",
            cell: ({ value, unit }) => formatValue(value, unit),
            order: ({ value, unit }) => value && value * (knownUnit(unit)?.scale ?? 1),
          },
          {
            title: "Last step",
            kind: "number",
            order: (series) => series.change,
            cell: (series) => changeLabel(series.change, series.better),
          },
          { title: "Alert", untitled: true, cell: ({ alert }) => alert && badge("alert") },
        ]),
  ];
}

/** @type {View} */
async function browseView(site) {
  const { series } = await pawlData.index();
  if (series.length === 0) return emptyStore(site);
  const alertsFirst = [...series].sort((a, b) => Number(b.alert) - Number(a.alert));
  const state = selectFor("state", [
    ["", "All"],
    ["alert", "Has an alert"],
    ["worse", "Last got worse"],
    ["better", "Last got better"],
  ]);
  const filters = [seriesFilters(series), field("State", state)];
  return h(
    "section",
    {},
    heading("h1", "Series", `Each metric of each case, on each hardware, along ${site.overview.branch}.`),
    searchable("softmax bf16 -naive", filters, () => seriesResults(alertsFirst, site.overview)),
  );
}
