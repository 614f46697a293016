// A chart of values by commit. A point's x is its index among the baseline branch's commits.
"use strict";

/**
 * The places that `from` and `to` zoom to, within those that have values.
 * @param {Commits} commits
 * @param {TimelineLine[]} lines
 * @returns {Zoom}
 */
function currentZoom(commits, lines) {
  const ends = lines.flatMap(({ points }) => [...points.slice(0, 1), ...points.slice(-1)]).map(({ x }) => x);
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  const from = Math.max(first, commits.placeOf(setting("from")) ?? first);
  const to = Math.min(last, commits.placeOf(setting("to")) ?? last);
  return from < to ? { first, last, from, to } : { first, last, from: first, to: last };
}

/**
 * Draws the bands and marks behind the lines.
 * @param {Timeline} timeline
 * @returns {ChartPlugin}
 */
function annotations({ bands = [], marks = [] }) {
  return {
    id: "annotations",
    beforeDatasetsDraw({ ctx, chartArea: area, scales: { x, y } }) {
      ctx.save();
      ctx.beginPath();
      ctx.rect(area.left, 0, area.width, area.bottom);
      ctx.clip();
      ctx.fillStyle = theme.value("line-0");
      ctx.globalAlpha = 0.14;
      for (const { from, to, low, high } of bands) {
        const left = x.getPixelForValue(from - 0.5);
        const top = Math.max(area.top, y.getPixelForValue(high));
        const bottom = y.type === "logarithmic" && low <= 0 ? area.bottom : Math.max(area.top, y.getPixelForValue(low));
        ctx.fillRect(left, top, x.getPixelForValue(to + 0.5) - left, bottom - top);
      }
      ctx.font = `600 11px ${theme.value("sans")}`;
      /** @type {number[][]} */
      const written = [];
      for (const { place, until, text, colour, dash } of marks) {
        const left = x.getPixelForValue(place);
        ctx.fillStyle = ctx.strokeStyle = theme.value(colour);
        ctx.globalAlpha = 0.07;
        if (until !== undefined) ctx.fillRect(left, area.top, x.getPixelForValue(until) - left, area.height);
        if (left < area.left || left > area.right) continue;
        ctx.globalAlpha = 1;
        ctx.setLineDash(dash);
        ctx.beginPath();
        ctx.moveTo(left, area.top - 3);
        ctx.lineTo(left, area.bottom);
        ctx.stroke();
        const { width } = ctx.measureText(text);
        const start = Math.max(area.left, Math.min(left - width / 2, area.right - width));
        if (written.some(([from, to]) => start < to + 6 && from < start + width + 6)) continue;
        ctx.fillText(text, start, area.top - 8);
        written.push([start, start + width]);
      }
      ctx.restore();
    },
  };
}

/**
 * @param {Commits} commits
 * @param {Zoom} zoom
 * @returns {Axis}
 */
function commitAxis(commits, { from, to }) {
  const days = Math.abs(Date.parse(commits.baseline[to].time) - Date.parse(commits.baseline[from].time)) / 86400e3;
  const precision = (days > 300 && "date") || (days < 2 && "hour") || "day";
  const margin = Math.max(0.25, (to - from) / 100);
  return {
    type: "linear",
    min: from - margin,
    max: to + margin,
    grid: { display: false },
    afterBuildTicks(axis) {
      const step = Math.max(1, Math.ceil((to - from + 1) / Math.max(2, Math.floor(axis.width / 120))));
      axis.ticks = [];
      for (let place = from + Math.floor(step / 2); place <= to; place += step) axis.ticks.push({ value: place });
    },
    ticks: {
      maxRotation: 0,
      callback(place) {
        const { commit, time } = commits.baseline[Number(place)];
        return [formatTime(time, precision), shortHash(commit)];
      },
    },
  };
}

/** @param {Timeline} timeline */
function timelineChart(timeline) {
  const { commits, lines, zoom, format, scale = "" } = timeline;
  const datasets = lines.map(({ label, points, style }) => {
    const data = points.filter(({ x, y }) => x >= zoom.from && x <= zoom.to && (scale !== "log" || y > 0));
    return { ...lineStyle(style), label, data, pointRadius: data.length > 80 ? 0 : 2.5, pointHoverRadius: 5, clip: 4 };
  });
  const visible = datasets.map(({ data }) => data);
  const range = scale === "" ? rangeWithoutSpikes(visible) : undefined;
  const y = valueAxis(format, { logarithmic: scale === "log", beginAtZero: scale === "zero", range });
  const canvas = h("canvas", { role: "img" });
  const input = timelineInput(timeline, visible, canvas);
  const frame = plot(
    `${timeline.label}. Arrow keys move between commits, Enter picks one, plus and minus zoom.`,
    {
      type: "line",
      data: { datasets },
      plugins: [annotations(timeline), spikeMarks(visible), input.plugin],
      options: {
        events: [],
        parsing: false,
        layout: { padding: { top: timeline.marks ? 22 : 4, right: 4 } },
        scales: { x: commitAxis(commits, zoom), y },
        plugins: {
          tooltip: {
            callbacks: {
              title([{ parsed, chart }]) {
                const { commit, subject, time } = commits.baseline[parsed.x];
                return [fitted(subject, chart), `${shortHash(commit)} · ${formatTime(time)}`].filter(Boolean);
              },
              label: ({ parsed, dataset, chart }) => `${format(parsed.y, 4)}  ${fitted(dataset.label ?? "", chart)}`,
            },
          },
        },
      },
    },
    timeline.tall ? "tall" : "",
    canvas,
  );
  frame.append(input.spoken);
  return [frame, range && h("p", "muted small", "An arrowhead at the edge marks a spike that is off the scale.")];
}
