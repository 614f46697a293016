// What all charts share: their look, their legends, and their life in the page.
"use strict";

/** @type {Map<HTMLCanvasElement, ChartConfig>} */
const waitingCharts = new Map();

/**
 * The frame of a chart that the next syncCharts() draws.
 * @param {string} label what it shows, for a screen reader
 * @param {ChartConfig} config
 * @param {string} style
 */
function plot(label, config, style = "", canvas = h("canvas", { role: "img" })) {
  canvas.setAttribute("aria-label", label);
  waitingCharts.set(canvas, config);
  return h("div", `plot ${style}`, canvas);
}

/** Frees the charts that have left the page, and draws those that have joined it. */
function syncCharts() {
  for (const chart of Object.values(Chart.instances)) {
    if (!chart.canvas.isConnected) chart.destroy();
  }
  Object.assign(Chart.defaults, {
    animation: false,
    maintainAspectRatio: false,
    color: theme.value("muted"),
    borderColor: theme.value("grid"),
  });
  Chart.defaults.font.family = theme.value("sans");
  Chart.defaults.plugins.legend.display = false;
  Object.assign(Chart.defaults.plugins.tooltip, {
    backgroundColor: theme.value("text"),
    titleColor: theme.value("card"),
    bodyColor: theme.value("card"),
    padding: 10,
    boxPadding: 4,
    usePointStyle: true,
  });
  for (const [canvas, config] of waitingCharts) {
    if (canvas.isConnected) new Chart(canvas, config);
  }
  waitingCharts.clear();
}

const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [14, 5]];
/** @type {{point: import("chart.js").PointStyle, path: string}[]} */
const MARKERS = [
  { point: "circle", path: "M9.5 6a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0" },
  { point: "rect", path: "M10 3h6v6h-6z" },
  { point: "triangle", path: "M13 2l4 7h-8z" },
  { point: "rectRot", path: "M13 2l4 4-4 4-4-4z" },
];

/**
 * Lines differ in dash and marker as well as in colour.
 * @param {number} index
 */
function lineStyle(index) {
  const colour = theme.value(`line-${index % 6}`);
  return {
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.75,
    borderJoinStyle: /** @type {const} */ ("round"),
    borderDash: DASHES[index % DASHES.length],
    pointStyle: MARKERS[index % MARKERS.length].point,
  };
}

/** @param {Content[]} shapes */
function swatch(...shapes) {
  return svg("svg", { class: "swatch", viewBox: "0 0 26 12", "aria-hidden": "true" }, shapes);
}

/** @param {number} index */
function lineSwatch(index) {
  const { borderColor, borderDash } = lineStyle(index);
  return swatch(
    svg("path", {
      d: "M0 6h26",
      stroke: borderColor,
      "stroke-width": 2,
      "stroke-dasharray": borderDash.join(" ") || undefined,
    }),
    svg("path", { d: MARKERS[index % MARKERS.length].path, fill: borderColor }),
  );
}

/** @param {([Content, Content] | false)[]} entries a swatch and its meaning */
function legend(entries) {
  return h(
    "div",
    "legend",
    entries.map((entry) => entry && h("span", {}, entry)),
  );
}

/**
 * An axis of values, with as many digits as it takes to tell its ticks apart.
 * @param {(value: number, digits: number) => string} format
 * @param {{title?: string, logarithmic?: boolean, beginAtZero?: boolean, reach?: number, range?: {min: number, max: number}}} options
 * @returns {Axis}
 */
function valueAxis(format, { title = "", logarithmic = false, beginAtZero = false, reach, range } = {}) {
  /** @type {(value: string | number, index: number, ticks: {value: number}[]) => string} */
  const callback = (value, _index, ticks) => {
    let digits = 3;
    while (digits < 9 && new Set(ticks.map((tick) => format(tick.value, digits))).size < ticks.length) digits += 1;
    return format(Number(value), digits).replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1");
  };
  const shared = {
    title: { display: title !== "", text: title },
    grid: { drawBorder: false, drawTicks: false },
    ticks: { callback, includeBounds: false, maxTicksLimit: 7, maxRotation: 0, padding: 8, autoSkipPadding: 12 },
  };
  if (!logarithmic) return { ...shared, type: "linear", beginAtZero, suggestedMax: reach, ...range };
  return {
    ...shared,
    type: "logarithmic",
    afterBuildTicks(axis) {
      const round = axis.ticks.filter(({ value }) => /^[125]\.0/.test(value.toExponential(1)));
      if (round.length >= 3) axis.ticks = round;
    },
  };
}

/**
 * A tooltip is as wide as its text, so it must be cut to fit its chart.
 * @param {string} text
 * @param {{width: number}} chart
 */
function fitted(text, { width }) {
  const letters = [...text];
  const room = Math.min(64, Math.floor(width / 13));
  return letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : text;
}
