// Each kernel's bandwidth against shape, for each back end, under the machine's measured limit.
"use strict";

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
  const { shapes, lines, limit, unit } = kernel;
  /** @type {(line: KernelLine) => Column<number>} */
  const column = ({ backend, values, ids }) => ({
    title: backend || "default",
    kind: "number",
    cell(index) {
      const value = values[index];
      if (value === null) return "";
      const share = limit ? `${Math.round((100 * value) / limit)}% of the limit` : "";
      return [h("a", { href: seriesAddress(ids[index]) }, formatValue(value, unit)), h("div", "muted small", share)];
    },
  });
  const indexes = [...shapes.keys()];
  return table({ label: `Bandwidth of ${caseText(kernel)}`, pageSize: shapes.length }, indexes, [
    { title: "Shape", cell: (index) => shapes[index] },
    ...lines.map(column),
  ]);
}

/** @param {KernelChart} kernel */
function kernelCard(kernel) {
  const traits = [...paramTexts(kernel.params), kernel.hardware].map((text) => h("span", {}, text));
  return h(
    "figure",
    "card stack",
    h("figcaption", {}, h("h3", {}, kernel.name), h("div", "params", traits)),
    setting("as") === "table" ? kernelTable(kernel) : kernelPicture(kernel),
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
    h("div", "grid even", shown.map(kernelCard)),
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
  const dtypes = charts.map(({ params }) => params.dtype);
  const hardware = charts.map((chart) => chart.hardware);
  const filters = [filterFor("Data type", "dtype", dtypes), filterFor("Hardware", "hardware", hardware)];
  return h(
    "section",
    {},
    heading(
      "h1",
      "Kernels",
      "The newest bandwidth at each shape. The limit is the machine's measured memory bandwidth, which a shape that fits in the cache can exceed.",
    ),
    searchable("softmax", filters, () => kernelResults(charts)),
  );
}
