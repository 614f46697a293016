// States, changes and names. A state always has a word and a shape beside its colour.
"use strict";

const ICONS = {
  tick: "M3 8.5l3.5 3.5L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  warning: "M8 2l6.5 11.5h-13zM8 7v2M8 11.4v.1",
  question: "M5.5 6a2.5 2.5 0 1 1 3.8 2.1C8.5 8.6 8 9 8 10M8 13v.1",
  equal: "M3.5 6h9M3.5 10h9",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  wave: "M2 9l3-4 3 6 3-6 3 4",
  star: "M8 2l1.8 4 4.2.4-3.2 2.9 1 4.2L8 11.3l-3.8 2.2 1-4.2L2 6.4 6.2 6z",
};

/** @type {Map<string, [Tone, keyof typeof ICONS]>} */
const STATES = new Map(
  Object.entries({
    healthy: ["good", "tick"],
    improved: ["good", "tick"],
    closed: ["good", "tick"],
    best_trade: ["good", "star"],
    regressed: ["bad", "warning"],
    open: ["bad", "warning"],
    alert: ["bad", "warning"],
    failed: ["bad", "cross"],
    failing: ["bad", "cross"],
    inaccurate: ["bad", "cross"],
    timeout: ["bad", "cross"],
    suspect: ["warn", "question"],
    inconclusive: ["plain", "question"],
    acknowledged: ["warn", "warning"],
    flaky: ["warn", "wave"],
    drift: ["warn", "wave"],
    broken_trunk: ["warn", "cross"],
    slower: ["warn", "warning"],
    unchanged: ["plain", "equal"],
    baseline: ["plain", "equal"],
    new: ["plain", "plus"],
    missing: ["warn", "minus"],
    stopped: ["plain", "minus"],
    skipped: ["plain", "minus"],
  }),
);

/**
 * @param {string} state
 * @returns {[Tone, keyof typeof ICONS]}
 */
function lookOf(state) {
  return STATES.get(state) ?? ["plain", "question"];
}

/** @param {string} state */
function stateIcon(state) {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: ICONS[lookOf(state)[1]] }),
  );
}

/**
 * @param {string} state
 * @param {string} text
 */
function badge(state, text = state.replace("_", " ")) {
  return h("span", `badge ${lookOf(state)[0]}`, stateIcon(state), text);
}

/**
 * The answer at the top of a view.
 * @param {string} state
 * @param {Content[]} content
 */
function banner(state, ...content) {
  return h("div", "card banner", h("div", `emblem ${lookOf(state)[0]}`, stateIcon(state)), content);
}

/**
 * @param {number | null} move
 * @param {Better} better
 * @returns {Tone}
 */
function toneOf(move, better) {
  if (!move) return "plain";
  return move > 0 === (better === "lower") ? "bad" : "good";
}

/**
 * A change with its meaning, such as "+12.2% worse": a sign alone does not say which way is good.
 * @param {number | null} fraction
 * @param {Better} better
 */
function changeLabel(fraction, better) {
  if (fraction === null) return "";
  const tone = toneOf(fraction, better);
  return h(
    "span",
    `change ${tone}`,
    formatChange(fraction),
    tone !== "plain" && h("span", "small", tone === "bad" ? " worse" : " better"),
  );
}

/**
 * @param {Case} named
 * @param {string} style
 */
function paramsLabel({ params, version = 1 }, style = "") {
  const texts = [...paramTexts(params), ...(version === 1 ? [] : [`v${version}`])];
  const spans = texts.map((text) => [h("span", {}, text), " "]);
  return spans.length > 0 && h("div", `params ${style}`, spans);
}

/**
 * @param {Case} named
 * @param {string} href or "" for no link
 */
function caseLabel(named, href) {
  return [h(href ? "a" : "span", { class: "name", href: href || undefined }, named.name), paramsLabel(named)];
}

/**
 * The metric, and the hardware below it where the store has several.
 * @param {{metric: string, hardware: string}} series
 * @param {Overview} overview
 */
function metricLabel({ metric, hardware }, overview) {
  return [metric, overview.hardware.length > 1 && h("div", "params", hardware)];
}
