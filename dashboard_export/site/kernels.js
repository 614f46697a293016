// Each kernel's bandwidth against shape, for each back end, under the machine's measured limit.
"use strict";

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
 * Shows the SVG that pawl drew, in which users' text is already escaped.
 * @param {KernelChart} kernel
 */
function kernelPicture(kernel) {
  const picture = new DOMParser().parseFromString(kernel.picture, "image/svg+xml").documentElement;
  const label = `Bandwidth of ${caseText(kernel)} by shape. The Tables button shows the values.`;
  return [
    h("div", { class: "picture", role: "img", "aria-label": label }, picture),
    !kernel.limit && h("p", "muted small", "No limit was measured."),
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
          setting("as") === "table" ? kernelTable(kernel) : kernelPicture(kernel),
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
