// Pictures that fit in a table's cell. Each repeats numbers that stand beside it.
"use strict";

/**
 * @param {number[]} values
 * @param {number} before the old level, which is ruled, as the step itself may be older than the values
 * @param {Tone} tone the colour of the last point
 */
function sparkline(values, before, tone) {
  if (values.length < 2) return "";
  const [low, high] = [Math.min(before, ...values), Math.max(before, ...values)];
  /** @param {number} value */
  const heightOf = (value) => (high === low ? 15 : 27 - (24 * (value - low)) / (high - low));
  const points = values.map((value, index) => [3 + (114 * index) / (values.length - 1), heightOf(value)]);
  const [cx, cy] = points[points.length - 1];
  return svg(
    "svg",
    { class: `sparkline ${tone}`, viewBox: "0 0 120 30", "aria-hidden": "true" },
    svg("path", { d: `M0 ${heightOf(before)}h120` }),
    svg("polyline", { points: points.join(" ") }),
    svg("circle", { cx, cy, r: 2.5 }),
  );
}

/**
 * A bar to the left or the right of a centre line.
 * @param {number} share from -1 to 1
 * @param {Tone} tone
 */
function signedBar(share, tone) {
  const width = 60 * Math.min(1, Math.abs(share) || 0);
  return svg(
    "svg",
    { class: `bar ${tone}`, viewBox: "0 0 120 14", "aria-hidden": "true" },
    svg("rect", { x: share < 0 ? 60 - width : 60, y: 3, width, height: 8, rx: 1.5 }),
    svg("line", { x1: 60, x2: 60, y1: 0, y2: 14 }),
  );
}
