// The range of a timeline's values. A few wild runs would flatten all the others, so they may be left off the scale.
"use strict";

/**
 * @param {number[]} sorted
 * @param {number} share
 */
function quantile(sorted, share) {
  const place = (sorted.length - 1) * share;
  const below = Math.floor(place);
  return sorted[below] + (sorted[Math.ceil(place)] - sorted[below]) * (place - below);
}

/**
 * The range without spikes, if they would take most of the chart. A line's newest values are never spikes: they may be a
 * regression.
 * @param {Point[][]} lines
 * @returns {{min: number, max: number} | undefined}
 */
function rangeWithoutSpikes(lines) {
  const [FEWEST_POINTS, SPIKES_SHARE, NEWEST, STRETCH] = [40, 0.025, 5, 6];
  const all = lines.map((points) => points.map(({ y }) => y));
  const usual = all.flatMap((values) => {
    if (values.length < FEWEST_POINTS) return values;
    const sorted = [...values].sort((a, b) => a - b);
    return [quantile(sorted, SPIKES_SHARE), quantile(sorted, 1 - SPIKES_SHARE), ...values.slice(-NEWEST)];
  });
  const [low, high] = [Math.min(...usual), Math.max(...usual)];
  const reach = (STRETCH * (high - low)) / 2;
  const kept = all.flat().filter((value) => value >= low - reach && value <= high + reach);
  if (!(reach > 0) || kept.length === all.flat().length) return undefined;
  const margin = (high - low) / 10;
  const least = kept.reduce((a, b) => Math.min(a, b));
  return {
    min: least >= 0 ? Math.max(0, least - margin) : least - margin,
    max: kept.reduce((a, b) => Math.max(a, b)) + margin,
  };
}

/**
 * Marks each point that is off the scale with an arrowhead at the edge.
 * @param {Point[][]} lines
 * @returns {ChartPlugin}
 */
function spikeMarks(lines) {
  return {
    id: "spikes",
    afterDatasetsDraw({ ctx, chartArea: { top, bottom }, scales: { x, y } }) {
      ctx.save();
      ctx.fillStyle = theme.value("text");
      for (const point of lines.flat().filter((each) => each.y > y.max || each.y < y.min)) {
        const left = x.getPixelForValue(point.x) - 4;
        const [edge, out] = point.y > y.max ? [top, -1] : [bottom, 1];
        ctx.fill(new Path2D(`M${left} ${edge - 3 * out}h8l-4 ${7 * out}z`));
      }
      ctx.restore();
    },
  };
}
