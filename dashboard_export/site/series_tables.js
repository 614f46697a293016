// A series' chart again as text: what happened to it, and its values.
"use strict";

/**
 * @param {Commits} commits
 * @param {Series} series
 */
function eventsSection(commits, series) {
  /** @param {number} index */
  const rangeAt = (index) => ({ good: series.commits[index - 1], bad: series.commits[index] });
  const events = [
    ...series.alerts.map((alert) => ({
      ...alert,
      kind: badge(alert.state, `${alert.state} alert`),
      what: [
        outsideLink(alert.url, h("code", {}, alert.id)),
        alert.recovered_at && `, recovered at ${shortHash(alert.recovered_at)}`,
      ],
    })),
    ...series.changes.map(({ index, before, after, change: fraction }) => ({
      ...rangeAt(index),
      kind: "Change point",
      what: [
        `${formatValue(before, series.unit)} → ${formatValue(after, series.unit)} `,
        changeLabel(fraction, series.better),
      ],
    })),
    ...series.toolchains.map(({ index, text }) => ({ ...rangeAt(index), kind: "New toolchain", what: text })),
  ].sort((a, b) => (commits.placeOf(b.bad) ?? -1) - (commits.placeOf(a.bad) ?? -1));
  return tableSection({ id: "events", label: "Changes and alerts", pageSize: 10, pageKey: "events" }, events, [
    { title: "First seen at", kind: "main", cell: ({ bad }) => commits.label(bad) },
    { title: "Event", untitled: true, cell: ({ kind }) => kind },
    { title: "What", untitled: true, cell: ({ what }) => what },
    { title: "Commits", cell: (event) => rangeLink(event, series.id) },
  ]);
}

/**
 * @param {Commits} commits
 * @param {Series} series
 */
function valuesSection(commits, { commits: measured, values, unit, id }) {
  const [from, to] = [commits.placeOf(setting("from")) ?? 0, commits.placeOf(setting("to")) ?? Infinity];
  const picked = commits.find(setting("commit"))?.commit;
  const rows = measured
    .map((commit, index) => ({ commit, index, place: commits.placeOf(commit) ?? -1 }))
    .filter(({ place }) => place >= from && place <= to)
    .reverse();
  /** @param {typeof rows[number]} row */
  const isCurrent = (row) => row.commit === picked;
  return tableSection({ id: "values", label: "Values", pageSize: 10, isCurrent }, rows, [
    { title: "Commit", kind: "main", cell: ({ commit }) => commits.label(commit) },
    { title: "Measured", kind: "number", cell: ({ place }) => formatTime(commits.baseline[place].time) },
    { title: "Value", kind: "number", cell: ({ index }) => formatValue(values[index], unit, 4) },
    {
      title: "From previous",
      kind: "number",
      cell: ({ commit, index }) =>
        index > 0 &&
        h(
          "a",
          { href: compareAddress(measured[index - 1], commit, { row: id }) },
          formatChange(values[index] / values[index - 1] - 1) || "compare",
        ),
    },
  ]);
}
