// The overview's charts: each suite's geometric mean over time, a line for each hardware.
"use strict";

/**
 * @param {Site} site
 * @param {Suite} suite
 * @returns {TimelineLine}
 */
function suiteLine({ overview }, { hardware, places, values }) {
  const position = overview.hardware.findIndex(({ name }) => name === hardware);
  const points = places.map((x, index) => ({ x, y: values[index] - 1 }));
  return { label: hardware, style: Math.max(0, position), points };
}

/**
 * @param {Site} site
 * @param {Suite[]} suites of one name and metric
 * @param {Zoom} zoom
 * @param {number} position among the charts
 */
function suiteCard(site, suites, zoom, position) {
  const { commits } = site;
  const [{ suite, metric, better }] = suites;
  const lines = suites.map((each) => suiteLine(site, each));
  const name = suite || "No suite";
  const seriesCount = suites.reduce((sum, each) => sum + each.series_count, 0);
  /** @param {number} place */
  function compareWithPrevious(place) {
    const line = lines.find(({ points }) => points.some(({ x }) => x === place));
    const previous = line?.points.filter(({ x }) => x < place).pop();
    if (previous) location.hash = compareAddress(commits.nameAt(previous.x), commits.nameAt(place), { suite, metric });
  }
  /** @param {Point[]} points */
  function changeInView(points) {
    const shown = points.filter(({ x }) => x >= zoom.from && x <= zoom.to);
    return shown.length > 1 ? formatChange((1 + shown[shown.length - 1].y) / (1 + shown[0].y) - 1) : "";
  }
  return h(
    "figure",
    "card stack",
    h(
      "figcaption",
      "row spread",
      h("h3", {}, h("a", { href: address("series", { suite, metric, hardware: setting("hardware") }) }, name)),
      h("span", "muted small", `${counted(seriesCount, "series")} · ${better} is better`),
    ),
    timelineChart({
      id: `suite-${position}`,
      label: `Geometric mean of ${metric} in ${name}`,
      commits,
      lines,
      zoom,
      format: (value, digits) => signed(value, `${Number((100 * Math.abs(value)).toFixed(digits - 2))}%`),
      pick: compareWithPrevious,
    }),
    legend(
      lines.map(({ label, style, points }) => [
        lineSwatch(style),
        [label, " ", h("b", "change", changeInView(points))],
      ]),
    ),
  );
}

/** @param {Site} site */
function suitesSection(site) {
  const wanted = setting("hardware");
  const all = site.overview.suites.filter(
    ({ hardware, places }) => places.length > 0 && (!wanted || hardware === wanted),
  );
  if (all.length === 0) return "";
  const metrics = distinct(all.map((suite) => suite.metric));
  const metric = [setting("mean"), "time", "instructions"].find((name) => metrics.includes(name)) ?? metrics[0];
  const suites = all.filter((suite) => suite.metric === metric);
  const lines = suites.map((suite) => suiteLine(site, suite));
  const zoom = currentZoom(site.commits, lines);
  const { shown, pager } = paged([...new Set(suites.map(({ suite }) => suite))].sort(naturalOrder), 6, "suites");
  const groups = shown.map((name) => suites.filter(({ suite }) => suite === name));
  const cards = groups.map((group, position) => suiteCard(site, group, zoom, position));
  return h(
    "section",
    { id: "suites" },
    h(
      "div",
      "filters spread",
      heading(
        "h2",
        "Suites",
        `The geometric mean of ${metric}, relative to the first commit. Pick a commit to see what it changed.`,
      ),
      h(
        "div",
        "filters",
        metrics.length > 1 && field("Metric", selectFor("mean", choicesOf(metrics), metric, { suites: "" })),
        zoomButtons(site.commits, zoom),
      ),
    ),
    h("div", "grid", cards),
    pager,
  );
}
