// One series by commit, with its noise, change points and alerts, and related series laid over it.
"use strict";

const CHANGE_DASH = [4, 4];
const TOOLCHAIN_DASH = [1, 3];

/**
 * @param {Commits} commits
 * @param {Series} series
 * @param {string} unit to convert to
 */
function seriesPoints(commits, series, unit) {
  const factor = conversionFactor(series.unit, unit) ?? 1;
  return series.commits.flatMap((commit, index) => {
    const x = commits.places.get(commit);
    return x === undefined ? [] : [{ x, y: series.values[index] * factor }];
  });
}

/**
 * What tells a series from the one that it is laid over.
 * @param {SeriesName} series
 * @param {SeriesName} other
 */
function differences(series, other) {
  const keys = distinct([...Object.keys(series.params), ...Object.keys(other.params)]);
  const params = keys
    .filter((key) => series.params[key] !== other.params[key])
    .map((key) => (series.params[key] === undefined ? `default ${key}` : `${key}=${series.params[key]}`));
  return [...params, ...(series.hardware === other.hardware ? [] : [series.hardware])];
}

/**
 * Alerts come first, as the first mark gets the room for its text.
 * @param {Commits} commits
 * @param {Series} series
 * @returns {Mark[]}
 */
function seriesMarks(commits, series) {
  /** @param {number} index */
  const before = (index) => (commits.placeOf(series.commits[index]) ?? NaN) - 0.5;
  const end = before(series.commits.length - 1) + 1;
  const alerts = series.alerts.map(({ state, bad, recovered_at: recovered }) => {
    const place = (commits.placeOf(bad) ?? -1) - 0.5;
    const until = commits.placeOf(recovered);
    const stillOn = state === "closed" ? undefined : end;
    return { place, until: until === undefined ? stillOn : until - 0.5, text: "Alert", colour: "bad", dash: [] };
  });
  const changes = series.changes.flatMap(({ index, change: fraction }) => {
    const alert = alerts.find(({ place }) => place === before(index));
    if (alert) alert.text += ` ${formatChange(fraction)}`;
    return alert ? [] : [{ place: before(index), text: formatChange(fraction), colour: "text", dash: CHANGE_DASH }];
  });
  const toolchains = series.toolchains.map(({ index }) => ({
    place: before(index),
    text: "Toolchain",
    colour: "warn",
    dash: TOOLCHAIN_DASH,
  }));
  return [...alerts, ...changes, ...toolchains].filter(({ place }) => !Number.isNaN(place));
}

/**
 * @param {Series} series
 * @param {TimelineLine[]} lines
 */
function seriesLegend(series, lines) {
  /** @type {(colour: string, dash: number[]) => Element} */
  const rule = (colour, dash) =>
    svg("path", {
      d: "M13 0v12",
      stroke: theme.value(colour),
      "stroke-width": 1.5,
      "stroke-dasharray": dash.join(" ") || undefined,
    });
  /** @type {(colour: string, x: number) => Element} */
  const area = (colour, x) => svg("rect", { x, width: 26 - x, height: 12, fill: theme.value(colour), opacity: 0.2 });
  return legend([
    ...lines.map(({ style, label }) => /** @type {[Content, Content]} */ ([lineSwatch(style), label])),
    series.bands.some(({ low, high }) => low < high) && [swatch(area("line-0", 0)), "95% of the noise"],
    series.changes.length > 0 && [swatch(rule("text", CHANGE_DASH)), "change point"],
    series.alerts.length > 0 && [swatch(area("bad", 13), rule("bad", [])), "alert"],
    series.toolchains.length > 0 && [swatch(rule("warn", TOOLCHAIN_DASH)), "new toolchain"],
  ]);
}

/**
 * @param {Series} series
 * @param {string[]} chosen
 */
function overlayChoices(series, chosen) {
  return (
    series.related.length > 0 &&
    h(
      "div",
      { class: "row", role: "group", "aria-label": "Overlay" },
      h("span", "muted", "Overlay"),
      series.related.map((other) => {
        const comparable = conversionFactor(other.unit, series.unit) !== null;
        const box = h("input", {
          id: `overlay-${other.id}`,
          type: "checkbox",
          checked: chosen.includes(other.id),
          disabled: !comparable,
        });
        box.addEventListener("change", () =>
          change({ overlay: (box.checked ? [...chosen, other.id] : chosen.filter((id) => id !== other.id)).join(",") }),
        );
        return h("label", "check", box, differences(other, series).join(", "), !comparable && ` (in ${other.unit})`);
      }),
    )
  );
}

/**
 * The commit that was picked on the chart.
 * @param {Commits} commits
 * @param {Series} series
 * @param {number | undefined} place
 */
function pickedCommit(commits, series, place) {
  if (place === undefined)
    return h("p", "muted small", "Pick a point to see its commit. Drag across the chart to zoom.");
  const { commit, time } = commits.baseline[place];
  const index = series.commits.indexOf(commit);
  const value = index < 0 ? "not measured in this series" : formatValue(series.values[index], series.unit, 4);
  const move =
    index > 0 && `, ${formatChange(series.values[index] / series.values[index - 1] - 1)} from the commit before`;
  return h(
    "div",
    { id: "picked", class: "picked row spread" },
    h(
      "div",
      "heading",
      h("b", "name", commits.label(commit)),
      h("span", "muted", `${formatTime(time, "minute")} · ${value}`, move),
    ),
    h(
      "div",
      "row chips",
      index > 0 &&
        h(
          "a",
          { class: "button", href: compareAddress(series.commits[index - 1], commit, { row: series.id }) },
          "Compare with previous",
        ),
      commits.url && outsideLink(commits.page(commit), "Open commit ↗", "button"),
    ),
  );
}

/**
 * @param {Commits} commits
 * @param {Series} series
 */
async function seriesChart(commits, series) {
  const wanted = setting("overlay").split(",");
  const chosen = series.related
    .filter(({ id, unit }) => wanted.includes(id) && conversionFactor(unit, series.unit) !== null)
    .map(({ id }) => id);
  const overlays = await Promise.all(chosen.map((id) => pawlData.series(id)));
  const ownLabels = distinct(overlays.flatMap((other) => differences(series, other)));
  const lines = [series, ...overlays].map((each, index) => ({
    label: (index ? differences(each, series) : ownLabels).join(", ") || series.metric,
    style: series.related.findIndex(({ id }) => id === each.id) + 1,
    points: seriesPoints(commits, each, series.unit),
  }));
  if (lines[0].points.length === 0) {
    return nothingHere(
      `This series has no value among the newest ${counted(commits.baseline.length, "commit")}. A larger --commits shows older ones.`,
    );
  }
  const zoom = currentZoom(commits, lines);
  const picked = commits.placeOf(setting("commit"));
  const bands = series.bands.map(({ first, last, low, high }) => ({
    from: commits.placeOf(series.commits[first]) ?? 0,
    to: commits.placeOf(series.commits[last]) ?? zoom.last,
    low,
    high,
  }));
  return h(
    "figure",
    "card stack",
    h(
      "div",
      "row spread",
      tabsFor("scale", "Scale", [
        ["", "Fit"],
        ["zero", "From zero"],
        ["log", "Log"],
      ]),
      zoomButtons(commits, zoom, picked),
    ),
    timelineChart({
      id: "timeline",
      label: `${series.metric} of ${caseText(series)} by commit`,
      commits,
      lines,
      zoom,
      bands,
      picked,
      marks: seriesMarks(commits, series),
      scale: setting("scale"),
      tall: true,
      format: formatterOf(series.unit),
      pick: (place) => change({ commit: commits.nameAt(place) }),
    }),
    seriesLegend(series, lines),
    overlayChoices(series, chosen),
    pickedCommit(commits, series, picked),
  );
}

/** @param {Series} series */
function seriesFacts({ values, bands, changes, unit, better, exact, threshold }) {
  const band = bands[bands.length - 1];
  const measured = band && band.level !== 0 && band.high > band.low;
  const noise = measured ? `±${formatValue(Math.abs((50 * (band.high - band.low)) / band.level), "%", 2)}` : "unknown";
  return facts([
    ["Newest", formatValue(values[values.length - 1], unit) || "none"],
    ["Last step", changeLabel(changes[changes.length - 1]?.change ?? null, better) || "none"],
    ["Noise", exact ? "exact" : noise],
    ["Threshold", formatTolerance(threshold, unit)],
  ]);
}

/** @type {View} */
async function seriesView({ commits }) {
  const series = await pawlData.series(currentRoute().id);
  const alert = series.alerts.find(({ state }) => state !== "closed");
  return [
    h(
      "section",
      {},
      h(
        "div",
        "row spread",
        h(
          "div",
          "heading",
          h(
            "div",
            "row",
            h("h1", {}, series.name, h("span", "muted", ` · ${series.metric}`)),
            alert && badge(alert.state, `${alert.state} alert`),
          ),
          h(
            "p",
            "muted",
            `On ${series.hardware} · ${series.better} is better · `,
            h("a", { href: address("series", { q: caseText(series), hardware: series.hardware }) }, "other metrics"),
          ),
        ),
        seriesFacts(series),
      ),
      paramsLabel(series, "chips"),
      await seriesChart(commits, series),
    ),
    eventsSection(commits, series),
    valuesSection(commits, series),
  ];
}
