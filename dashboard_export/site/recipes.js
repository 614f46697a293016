// Low-precision recipes side by side, for someone who is choosing one.
"use strict";

/**
 * The choices that pick a group of recipes. Each choice narrows those after it.
 * @type {{key: string, label: string, of: (group: RecipeGroup) => string}[]}
 */
const GROUP_CHOICES = [
  { key: "model", label: "Model", of: (group) => group.model },
  { key: "shape", label: "Shape", of: (group) => group.shape },
  { key: "device", label: "Device", of: (group) => group.device },
  { key: "hardware", label: "Hardware", of: (group) => group.hardware },
  { key: "setup", label: "Setup", of: (group) => [group.name, ...Object.values(group.params)].join(", ") },
];

/** Two recipes tie in speed, accuracy or memory if they differ by no more than this fraction. */
const TIE = 0.02;

/** @param {RecipeGroup[]} all */
function chosenGroup(all) {
  let groups = all;
  const fields = GROUP_CHOICES.map(({ key, label, of }) => {
    const values = distinct(groups.map(of));
    const value = values.includes(setting(key)) ? setting(key) : of(groups[0]);
    groups = groups.filter((group) => of(group) === value);
    return values.length > 0 && field(label, selectFor(key, choicesOf(values), value));
  });
  return { group: groups[0], fields };
}

/**
 * The output's error in percent. Pruning's own loss counts: a sparse recipe's `sqnr` is against the pruned weights.
 * @param {Recipe} recipe
 */
function outputError({ metrics }) {
  const sqnr = (metrics.sqnr_dense ?? metrics.sqnr)?.value;
  return typeof sqnr === "number" ? 100 * 10 ** (-sqnr / 20) : null;
}

/**
 * @param {RecipeGroup} group
 * @param {boolean} byPerplexity
 * @returns {RatedRecipe[]}
 */
function ratedRecipes({ recipes }, byPerplexity) {
  const most = parseFloat(setting("loss"));
  const rated = recipes.map((recipe) => {
    const loss = byPerplexity
      ? (recipe.metrics.perplexity_change?.value ?? (recipe.baseline ? 0 : null))
      : outputError(recipe);
    const speedup = recipe.status === "ok" ? (recipe.speedup ?? (recipe.baseline ? 1 : null)) : null;
    const allowed = recipe.baseline || Number.isNaN(most) || (loss !== null && loss <= most);
    return { ...recipe, speedup, loss, size: recipe.memory ?? recipe.weights, allowed, unbeaten: false };
  });
  const usable = rated.filter(({ speedup, allowed }) => speedup !== null && allowed);
  /** @param {RatedRecipe} recipe */
  const costs = ({ speedup, loss, size }) => [-(speedup ?? 0), loss ?? Infinity, size ?? Infinity];
  /** @type {(a: RatedRecipe, b: RatedRecipe) => boolean} */
  const noWorse = (a, b) => costs(a).every((cost, index) => cost <= costs(b)[index] + TIE * Math.abs(costs(b)[index]));
  for (const recipe of usable)
    recipe.unbeaten = !usable.some((other) => noWorse(other, recipe) && !noWorse(recipe, other));
  return rated.filter(({ allowed }) => allowed).sort((a, b) => (b.speedup ?? -1) - (a.speedup ?? -1));
}

/**
 * @param {RatedRecipe} recipe
 * @param {string} lossName
 */
function recipeSummary({ speedup, loss, size }, lossName) {
  return [
    `${formatValue(speedup, "x")} the speed`,
    loss !== null && `${formatValue(loss, "%", 2)} ${lossName.toLowerCase()}`,
    size !== null && `${formatValue(size, "x", 2)} the memory`,
  ].flatMap((part) => (part ? [part] : []));
}

/**
 * @param {RatedRecipe[]} recipes
 * @param {string} lossName
 */
function recipePicks(recipes, lossName) {
  const usable = recipes.filter(({ speedup }) => speedup !== null);
  /** @type {[string, (recipe: RatedRecipe) => number | null][]} */
  const goals = [
    ["Fastest", ({ speedup }) => -(speedup ?? 0)],
    ["Least memory", ({ size }) => size],
    ["Most accurate that beats the baseline's speed", ({ loss, speedup }) => ((speedup ?? 0) > 1 ? loss : null)],
  ];
  return h(
    "div",
    { id: "picks", class: "picks" },
    goals.map(([goal, cost]) => {
      const [best] = usable.filter((recipe) => cost(recipe) !== null).sort((a, b) => Number(cost(a)) - Number(cost(b)));
      return h(
        "div",
        "card heading",
        h("span", "muted small", goal),
        h("b", {}, best?.recipe ?? "none"),
        best && h("span", "muted small", recipeSummary(best, lossName).join(" · ")),
      );
    }),
  );
}

/** @param {RatedRecipe} recipe */
function recipeAddress({ metrics }) {
  return metrics.time?.id ? seriesAddress(metrics.time.id) : "";
}

/**
 * @param {RatedRecipe[]} recipes
 * @param {string} lossName
 */
function recipesTable(recipes, lossName) {
  /** @type {(title: string, name: string, relative?: (recipe: Recipe) => number | null) => Column<RatedRecipe> | false} */
  const metricColumn = (title, name, relative = () => null) =>
    recipes.some(({ metrics }) => metrics[name]) && {
      title,
      kind: "number",
      order: ({ metrics }) => metrics[name]?.value,
      cell: (recipe) => [
        formatValue(recipe.metrics[name]?.value, recipe.metrics[name]?.unit ?? ""),
        relative(recipe) !== null && h("div", "muted small", formatValue(relative(recipe), "x", 2)),
      ],
    };
  /** @param {RatedRecipe} recipe */
  function remarks({ status, baseline, unbeaten, speedup }) {
    if (status !== "ok") return badge(status);
    if (baseline) return badge("baseline");
    return [unbeaten && badge("best_trade", "best trade-off"), " ", speedup !== null && speedup < 1 && badge("slower")];
  }
  return tableCard({ label: "Recipes" }, recipes, [
    {
      title: "Recipe",
      kind: "main",
      order: ({ recipe }) => recipe,
      cell: (recipe) => [
        caseLabel({ name: recipe.recipe, params: {} }, recipeAddress(recipe)),
        recipe.reason && h("div", "muted small", recipe.reason),
      ],
    },
    { title: "Remarks", untitled: true, cell: remarks },
    {
      title: "Speedup",
      kind: "number",
      order: ({ speedup }) => speedup,
      cell: ({ speedup }) => speedup !== null && h("b", "change", formatValue(speedup, "x")),
    },
    metricColumn("Time", "time"),
    { title: lossName, kind: "number", order: ({ loss }) => loss, cell: ({ loss }) => formatValue(loss, "%", 2) },
    metricColumn("SQNR", "sqnr"),
    metricColumn("SQNR to dense", "sqnr_dense"),
    metricColumn("Weights", "weight_bytes", ({ weights }) => weights),
    metricColumn("Peak memory", "peak_memory", ({ memory }) => memory),
  ]);
}

/** @type {View} */
async function recipesView({ overview }) {
  const { groups } = await pawlData.recipes();
  if (groups.length === 0) {
    return notice(
      "No recipes yet",
      `This page compares quantization and sparsity recipes. To measure the built-in ones, run this on ${overview.branch}:`,
      ["pawl run models"],
    );
  }
  const { group, fields } = chosenGroup(groups);
  const hasPerplexity = group.recipes.some(({ metrics }) => metrics.perplexity_change);
  const byPerplexity = hasPerplexity && setting("accuracy") !== "error";
  const lossName = byPerplexity ? "Perplexity rise" : "Output error";
  const recipes = ratedRecipes(group, byPerplexity);
  const hidden = group.recipes.length - recipes.length;
  /** @type {Choice[]} */
  const limits = ["0.5", "1", "2", "5", "10", "20"].map((percent) => [percent, `at most ${percent}%`]);
  return [
    h(
      "section",
      {},
      heading(
        "h1",
        "Recipes",
        "What each way of quantizing or pruning a model gains in speed and memory, and costs in accuracy.",
      ),
      h(
        "div",
        "filters",
        fields,
        hasPerplexity &&
          field(
            "Accuracy by",
            selectFor("accuracy", [
              ["", "perplexity"],
              ["error", "output error"],
            ]),
          ),
        field(lossName, selectFor("loss", [["", "any"], ...limits])),
      ),
    ),
    h("section", {}, recipePicks(recipes, lossName), recipeCharts(recipes, lossName, !byPerplexity)),
    h(
      "section",
      {},
      heading("h2", "Side by side", [
        "A best trade-off is one that no other recipe beats in speed, accuracy and memory at once.",
        !byPerplexity && " Output error is the noise over the signal, against the dense model: 1% is 40\u00a0dB.",
        hidden > 0 && ` The limit hides ${counted(hidden, "recipe")}.`,
      ]),
      recipesTable(recipes, lossName),
    ),
  ];
}
