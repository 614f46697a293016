// Speedup against what a recipe costs, with each point named beside it.
"use strict";

/** @type {(a: Record<string, number>, b: Record<string, number>) => boolean} */
const overlaps = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/**
 * Names each point where there is room, in order, and rules a line at the baseline's speed.
 * @param {RatedRecipe[]} recipes one for each dataset
 * @returns {ChartPlugin}
 */
function pointNames(recipes) {
  return {
    id: "names",
    beforeDatasetsDraw({ ctx, chartArea: { left, width }, scales: { y } }) {
      ctx.save();
      ctx.fillStyle = theme.value("muted");
      ctx.fillRect(left, Math.round(y.getPixelForValue(1)), width, 0.75);
      ctx.restore();
    },
    afterDatasetsDraw(chart) {
      const { ctx, chartArea: area } = chart;
      const points = recipes.map((_, index) => chart.getDatasetMeta(index).data[0]);
      const taken = points.map(({ x, y }) => ({ left: x - 5, top: y - 5, right: x + 5, bottom: y + 5 }));
      ctx.save();
      ctx.font = `11px ${theme.value("sans")}`;
      ctx.textBaseline = "top";
      ctx.strokeStyle = theme.value("card");
      ctx.lineWidth = 4;
      ctx.lineJoin = "round";
      recipes.forEach(({ recipe, unbeaten }, index) => {
        const { x, y } = points[index];
        const { width } = ctx.measureText(recipe);
        const spot = [
          [9, -6],
          [-9 - width, -6],
          [-width / 2, -19],
          [-width / 2, 8],
          [6, -17],
          [6, 6],
          [-6 - width, -17],
          [-6 - width, 6],
        ]
          .map(([dx, dy]) => ({ left: x + dx, top: y + dy, right: x + dx + width, bottom: y + dy + 12 }))
          .filter((box) => box.left >= area.left && box.right <= chart.width && box.top >= 0)
          .find((box) => box.bottom <= area.bottom && !taken.some((other) => overlaps(box, other)));
        if (!spot) return;
        taken.push(spot);
        ctx.fillStyle = theme.value(unbeaten ? "text" : "muted");
        ctx.strokeText(recipe, spot.left, spot.top);
        ctx.fillText(recipe, spot.left, spot.top);
      });
      ctx.restore();
    },
  };
}

/**
 * @param {RatedRecipe[]} all
 * @param {string} lossName
 * @param {{title: string, name: string, of: (recipe: RatedRecipe) => number | null, axis: Axis}} cost
 */
function tradeChart(all, lossName, { title, name, of, axis }) {
  const recipes = all
    .filter((recipe) => recipe.speedup !== null && of(recipe) !== null)
    .sort((a, b) => Number(b.baseline) - Number(a.baseline) || Number(b.unbeaten) - Number(a.unbeaten));
  if (recipes.length === 0) return "";
  const [accent, muted] = [theme.value("line-0"), theme.value("muted")];
  /** @type {(point?: {datasetIndex: number}) => string} */
  const addressOf = (point) => (point ? recipeAddress(recipes[point.datasetIndex]) : "");
  const frame = plot(
    `${title}. The table below has the values.`,
    {
      type: "scatter",
      data: {
        datasets: recipes.map((recipe) => ({
          data: [{ x: Number(of(recipe)), y: Number(recipe.speedup) }],
          pointStyle: recipe.baseline ? "rect" : "circle",
          pointRadius: recipe.baseline ? 6 : 5,
          pointHoverRadius: 7,
          pointHitRadius: 8,
          borderWidth: 1.5,
          borderColor: recipe.unbeaten && !recipe.baseline ? accent : muted,
          clip: 8,
          backgroundColor: (recipe.baseline && muted) || (recipe.unbeaten && accent) || theme.value("card"),
        })),
      },
      plugins: [pointNames(recipes)],
      options: {
        onClick(_event, [point]) {
          if (addressOf(point)) location.hash = addressOf(point);
        },
        onHover(_event, [point], chart) {
          chart.canvas.style.cursor = addressOf(point) ? "pointer" : "";
        },
        layout: { padding: { right: 12, top: 8 } },
        scales: { x: axis, y: valueAxis(formatterOf("x"), { title: "Speedup", beginAtZero: true, reach: 1 }) },
        plugins: {
          tooltip: {
            displayColors: false,
            callbacks: {
              label: ({ datasetIndex }) => [
                recipes[datasetIndex].recipe,
                ...recipeSummary(recipes[datasetIndex], lossName),
              ],
            },
          },
        },
      },
    },
    "tall",
  );
  return h(
    "figure",
    "card stack",
    h("figcaption", "row spread", h("h3", {}, title), h("span", "muted small", `up is faster, left is ${name}`)),
    frame,
    legend([
      [swatch(svg("circle", { cx: 20, cy: 6, r: 5, fill: accent })), "best trade-off"],
      [
        swatch(svg("circle", { cx: 20, cy: 6, r: 4.5, fill: "none", stroke: muted, "stroke-width": 1.5 })),
        "beaten by another",
      ],
      [swatch(svg("rect", { x: 15, y: 1, width: 10, height: 10, fill: muted })), "baseline"],
    ]),
  );
}

/**
 * @param {RatedRecipe[]} recipes
 * @param {string} lossName
 * @param {boolean} logarithmic
 */
function recipeCharts(recipes, lossName, logarithmic) {
  return h(
    "div",
    "grid",
    tradeChart(recipes, lossName, {
      title: "Speed against accuracy",
      name: "more accurate",
      // A dense fp32 model errs by so little that it would crowd the rest into a corner.
      of: ({ loss }) => (logarithmic && loss !== null ? Math.max(loss, 0.01) : loss),
      axis: valueAxis(formatterOf("%"), {
        title: logarithmic ? `${lossName} (log scale, from 0.01%)` : lossName,
        logarithmic,
      }),
    }),
    tradeChart(recipes, lossName, {
      title: "Speed against memory",
      name: "smaller",
      of: ({ size }) => size,
      axis: valueAxis(formatterOf("x"), { title: "Memory, relative to the baseline", beginAtZero: true }),
    }),
  );
}
