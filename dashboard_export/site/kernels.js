// Each kernel's bandwidth against shape, for each back end, under the machine's measured limit.
"use strict";

const LIMIT_DASH = [3, 3];

/** @param {KernelLine} line */
function backendName({ backend }) {
  return backend || "default";
}

/**
 * @param {KernelChart} kernel
 * @param {number | null} value
 */
function shareOfLimit({ limit }, value) {
  return limit && value !== null ? `${Math.round((100 * value) / limit)}% of the limit` : "";
}

/**
 * @param {number} limit
 * @returns {ChartPlugin}
 */
function limitRule(limit) {
  return {
    id: "limit",
    beforeDatasetsDraw({ ctx, chartArea: { left, right }, scales: { y } }) {
      ctx.save();
      ctx.strokeStyle = theme.value("text");
      ctx.setLineDash(LIMIT_DASH);
      ctx.beginPath();
      ctx.moveTo(left, y.getPixelForValue(limit));
      ctx.lineTo(right, y.getPixelForValue(limit));
      ctx.stroke();
      ctx.restore();
    },
  };
}

/**
 * @param {KernelChart} kernel
 * @param {string[]} backends all of them, so that each looks the same in every chart
 */
function kernelPlot(kernel, backends) {
  const { lines, limit, shapes, unit } = kernel;
  /** @param {KernelLine} line */
  const styleOf = (line) => backends.indexOf(backendName(line));
  const { frame } = plot(`Bandwidth of ${caseText(kernel)} by shape. The Tables button shows the values.`, {
    type: "line",
    data: {
      labels: shapes,
      datasets: lines.map((line) => ({
        ...lineStyle(styleOf(line)),
        label: backendName(line),
        data: line.values,
        spanGaps: true,
        pointRadius: 4,
        pointHoverRadius: 6,
        pointHitRadius: 14,
      })),
    },
    plugins: limit ? [limitRule(limit)] : [],
    options: {
      ...pointLinks(
        ({ datasetIndex, index }) => lines[datasetIndex].ids[index] && seriesAddress(lines[datasetIndex].ids[index]),
      ),
      scales: {
        x: { offset: true, grid: { display: false }, ticks: { autoSkip: false, font: { size: 11 } } },
        y: valueAxis((value, digits) => formatValue(value, unit, digits), { beginAtZero: true, reach: limit ?? 0 }),
      },
      plugins: {
        tooltip: {
          callbacks: {
            label: ({ dataset, parsed }) => `${dataset.label}: ${formatValue(parsed.y, unit)}`,
            afterLabel: ({ parsed }) => shareOfLimit(kernel, parsed.y),
          },
        },
      },
    },
  });
  const rule = swatch(
    svg("path", { d: "M0 6h26", stroke: theme.value("text"), "stroke-dasharray": LIMIT_DASH.join(" ") }),
  );
  return [
    frame,
    legend([
      ...lines.map((line) => /** @type {[Content, Content]} */ ([lineSwatch(styleOf(line)), backendName(line)])),
      limit ? [rule, `limit, ${formatValue(limit, unit)}`] : ["", "no limit measured"],
    ]),
  ];
}

/** @param {KernelChart} kernel */
function kernelTable(kernel) {
  return table(
    `Bandwidth of ${caseText(kernel)}`,
    kernel.shapes.map((shape, index) => ({ shape, index })),
    [
      { title: "Shape", cell: ({ shape }) => shape },
      ...kernel.lines.map(
        (line) =>
          /** @type {Column<{index: number}>} */ ({
            title: backendName(line),
            kind: "number",
            cell: ({ index }) =>
              line.values[index] !== null && [
                h("a", { href: seriesAddress(line.ids[index]) }, formatValue(line.values[index], kernel.unit)),
                h("div", "muted small", shareOfLimit(kernel, line.values[index])),
              ],
          }),
      ),
    ],
    { pageSize: kernel.shapes.length },
  );
}

/** @param {KernelChart[]} all */
function kernelResults(all) {
  const kernels = all
    .filter(currentFilter())
    .filter(({ params }) => !setting("dtype") || params.dtype === setting("dtype"));
  const backends = [...new Set(all.flatMap(({ lines }) => lines.map(backendName)))];
  const { shown, pager } = paged(kernels, 12);
  return [
    h(
      "div",
      "row spread",
      h("p", { class: "muted", role: "status" }, counted(kernels.length, "kernel")),
      tabsFor("as", "Show as", [
        ["", "Charts"],
        ["table", "Tables"],
      ]),
    ),
    kernels.length === 0 && nothingHere("No kernel matches. Try fewer words, or set a filter to All."),
    h(
      "div",
      "grid even",
      shown.map((kernel) =>
        h(
          "figure",
          "card stack",
          h(
            "figcaption",
            {},
            h("h3", {}, kernel.name),
            h(
              "div",
              "params",
              [...paramTexts(kernel.params), kernel.hardware].map((text) => h("span", {}, text)),
            ),
          ),
          setting("as") === "table" ? kernelTable(kernel) : kernelPlot(kernel, backends),
        ),
      ),
    ),
    pager,
  ];
}

/** @type {View} */
async function kernelsView({ overview }) {
  const { charts } = await pawlData.kernels();
  if (charts.length === 0) {
    return notice(
      "No kernels yet",
      `A case appears here when it has a shape and reports its bandwidth. For the built-in kernels, run this on ${overview.branch}:`,
      ["pawl run 'softmax_*'"],
    );
  }
  return h(
    "section",
    {},
    heading(
      "h1",
      "Kernels",
      "The newest bandwidth at each shape. The limit is the machine's measured memory bandwidth, which a shape that fits in the cache can exceed.",
    ),
    searchable(
      "softmax",
      [
        filterFor(
          "Data type",
          "dtype",
          charts.map(({ params }) => params.dtype),
        ),
        filterFor(
          "Hardware",
          "hardware",
          charts.map(({ hardware }) => hardware),
        ),
      ],
      () => kernelResults(charts),
    ),
  );
}
