// One row of a comparison, explained: both sides' samples, and the functions or operators whose cost moved.
"use strict";

/**
 * Every sample as a dot, over a box from the first quartile to the third.
 * @param {number[][]} sides the samples of the base and of the head
 * @param {string} unit
 */
function samplesChart(sides, unit) {
  const names = ["base", "head"];
  const quartiles = sides.map((samples) => {
    const sorted = [...samples].sort((a, b) => a - b);
    return samples.length > 0 ? [0.25, 0.5, 0.75].map((share) => quantile(sorted, share)) : [];
  });
  const values = sides.flat();
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const logarithmic = least > 0 && most > 8 * least;
  /** @type {ChartPlugin} */
  const boxes = {
    id: "boxes",
    afterDatasetsDraw({ ctx, scales: { x, y } }) {
      ctx.save();
      quartiles.forEach((marks, side) => {
        if (marks.length === 0) return;
        const [left, middle, right] = marks.map((value) => x.getPixelForValue(value));
        const [top, bottom] = [side - 0.36, side + 0.36].map((value) => y.getPixelForValue(value));
        ctx.strokeStyle = lineStyle(side).borderColor;
        ctx.strokeRect(left, top, right - left, bottom - top);
        ctx.fillStyle = theme.value("text");
        ctx.fillRect(middle - 1, top - 3, 2, bottom - top + 6);
      });
      ctx.restore();
    },
  };
  const datasets = sides.map((samples, side) => ({
    ...lineStyle(side),
    label: names[side],
    showLine: false,
    borderWidth: 0,
    pointRadius: 3.5,
    backgroundColor: `${lineStyle(side).borderColor}99`,
    // The golden ratio spreads the dots evenly, and the same way each time.
    data: samples.map((x, index) => ({ x, y: side + (((0.5 + index * 0.618034) % 1) - 0.5) * 0.56 })),
  }));
  const summaries = sides.map((samples, side) =>
    samples.length === 0
      ? `${names[side]}: no samples`
      : `${names[side]}: ${counted(samples.length, "sample")}, median ${formatValue(quartiles[side][1], unit)}`,
  );
  const frame = plot(`Samples. ${summaries.join(". ")}`, {
    type: "scatter",
    data: { datasets },
    plugins: [boxes],
    options: {
      scales: {
        x: valueAxis(formatterOf(unit), { logarithmic, title: logarithmic ? "log scale" : "" }),
        y: {
          min: -0.5,
          max: 1.5,
          reverse: true,
          grid: { display: false, drawBorder: false },
          afterBuildTicks: (axis) => Object.assign(axis, { ticks: [{ value: 0 }, { value: 1 }] }),
          ticks: { callback: (side) => names[Number(side)] },
        },
      },
      plugins: { tooltip: { callbacks: { label: ({ parsed }) => formatValue(parsed.x, unit, 4) } } },
    },
  });
  return h(
    "figure",
    { id: "samples", class: "stack" },
    heading("h3", "Samples"),
    frame,
    legend([
      ...summaries.map((text, side) => /** @type {[Content, Content]} */ ([lineSwatch(side), text])),
      ["", "A box holds the middle half."],
    ]),
  );
}

/**
 * Joins both sides' costs by name, and by file among namesakes. A cost is null on a side that does not list it.
 * @param {Cost[][]} sides
 * @returns {CostChange[]}
 */
function joinedCosts(sides) {
  const namesakes = new Set(
    sides.flatMap((costs) => costs.map(({ name }) => name).filter((name, index, all) => all.indexOf(name) < index)),
  );
  /** @type {Map<string, CostChange>} */
  const joined = new Map();
  sides.forEach((costs, side) => {
    for (const { name, file, line, cost } of costs) {
      const key = JSON.stringify([name, namesakes.has(name) ? file : ""]);
      const entry = { base: null, head: null, ...joined.get(key), name, file, line };
      const which = side === 0 ? "base" : "head";
      joined.set(key, { ...entry, [which]: (entry[which] ?? 0) + cost });
    }
  });
  return [...joined.values()];
}

/**
 * @param {CostChange[]} costs
 * @param {VerdictRow} row
 */
function costsTable(costs, { metric, unit, better }) {
  const noun = metric === "time" ? "Operator" : "Function";
  const moves = costs
    .map((cost) => ({ ...cost, move: (cost.head ?? 0) - (cost.base ?? 0) }))
    .sort((a, b) => Math.abs(b.move) - Math.abs(a.move) || (b.head ?? 0) - (a.head ?? 0));
  const largest = Math.abs(moves[0].move);
  return h(
    "div",
    { id: "costs", class: "stack" },
    heading("h3", `By ${noun.toLowerCase()}`),
    table({ label: `${metric} by ${noun.toLowerCase()}`, pageSize: 6, pageKey: "costs" }, moves, [
      {
        title: noun,
        kind: "main",
        cell: ({ name, file, line }) => [
          h("code", {}, name),
          file && h("div", "params", line ? `${file}:${line}` : file),
        ],
      },
      { title: "Base", kind: "number", cell: ({ base }) => formatValue(base, unit) || "—" },
      { title: "Head", kind: "number", cell: ({ head }) => formatValue(head, unit) || "—" },
      { title: "Move", kind: "number", cell: ({ move }) => signed(move, formatValue(Math.abs(move), unit)) },
      {
        title: "Size of the move",
        kind: "extra",
        untitled: true,
        cell: ({ move }) => signedBar(move / largest, toneOf(move, better)),
      },
    ]),
  );
}

/** @param {VerdictRow} row */
function rowFacts(row) {
  const { base, head, unit, interval, tolerance, beside = {} } = row;
  /** @type {(side: {base: number | null, head: number | null, unit: string}) => string} */
  const both = (side) => [side.base, side.head].map((value) => formatValue(value, side.unit) || "none").join(" → ");
  const remarks = [
    interval && interval[0] !== interval[1] && `interval ${interval.map(formatChange).join(" to ")}`,
    tolerance !== null && `tolerance ${formatTolerance(tolerance, unit)}`,
    ...Object.entries(beside).map(([name, companion]) => `${name} ${both(companion)}`),
    row.note,
  ].filter(Boolean);
  return {
    large: facts([
      [row.metric, both({ base, head, unit })],
      ["change", row.change === null ? "none" : rowChange(row)],
    ]),
    small: h(
      "p",
      "muted small",
      [`On ${row.hardware}`, ...remarks].join(" · "),
      " · ",
      h("a", { href: seriesAddress(row.id) }, "history"),
    ),
  };
}

/**
 * Shows the function behind the row, and the flame graph that pawl drew, in which users' text is already escaped.
 * @param {Cause} cause
 */
function causeParts({ function: name, file, line, edited, findings = [], picture }) {
  const graph = picture && new DOMParser().parseFromString(picture, "image/svg+xml").documentElement;
  return [
    h(
      "p",
      { id: "cause" },
      edited ? "In the edited function " : "Mostly in ",
      h("code", {}, name),
      file && ` at ${file}${line ? `:${line}` : ""}`,
      `. ${findings.join(" ").replace(/`/g, "")}`,
    ),
    graph && h("div", { class: "flames", role: "img", tabindex: 0, "aria-label": "Differential flame graph" }, graph),
  ];
}

/**
 * @param {Verdict} verdict
 * @param {VerdictRow} row
 */
async function rowDetail({ base, head }, row) {
  const details = await Promise.all([base, head].map(({ commit }) => pawlData.details(commit ?? "", row.id)));
  const sides = details.map((side) => {
    const factor = side && conversionFactor(side.unit, row.unit);
    if (!side || factor === null) return { samples: [], functions: [] };
    return {
      samples: (side.samples ?? []).map((sample) => sample * factor),
      functions: (side.functions ?? []).map((entry) => ({ ...entry, cost: entry.cost * factor })),
    };
  });
  const profiled = sides.every(({ functions }) => functions.length > 0);
  const costs = row.functions?.length
    ? row.functions
    : joinedCosts(profiled ? sides.map(({ functions }) => functions) : []);
  const samples = sides.map((side) => side.samples);
  const sampled = samples.some((list) => list.length > 0);
  const { large, small } = rowFacts(row);
  return h(
    "section",
    { id: "detail", class: "card", tabindex: -1, "data-reveal": "row" },
    h(
      "div",
      "row spread",
      h("div", "heading", h("div", "row", h("h2", {}, row.name), badge(verdictOf(row))), paramsLabel(row)),
      large,
    ),
    small,
    row.cause && causeParts(row.cause),
    sampled || costs.length > 0
      ? h("div", "grid", sampled && samplesChart(samples, row.unit), costs.length > 0 && costsTable(costs, row))
      : !row.cause &&
          h(
            "p",
            "muted",
            "These runs have no samples and no breakdown for this row",
            pawlData.live ? "." : ", or the site left them out to stay small.",
          ),
  );
}
