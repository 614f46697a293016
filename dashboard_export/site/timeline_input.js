// A timeline under the pointer, a finger and the keyboard: a cursor, picking a commit, and zooming.
"use strict";

/**
 * The settings for a range of places, slid to lie within the data. An end that is the data's own is left out, so that
 * the link follows new commits.
 * @param {Commits} commits
 * @param {Zoom} zoom
 * @param {number} start
 * @param {number} length
 * @returns {Settings}
 */
function zoomSettings(commits, { first, last }, start, length) {
  const span = Math.min(last - first, Math.max(1, Math.round(length)));
  const from = Math.max(first, Math.min(Math.round(start), last - span));
  return { from: from > first ? commits.nameAt(from) : "", to: from + span < last ? commits.nameAt(from + span) : "" };
}

/**
 * @param {Commits} commits
 * @param {Zoom} zoom
 * @param {number} factor below 1 zooms in
 * @param {number} around the place that stays where it is
 */
function zoomedBy(commits, zoom, factor, around) {
  const centre = Math.max(zoom.from, Math.min(around, zoom.to));
  return zoomSettings(commits, zoom, centre - (centre - zoom.from) * factor, (zoom.to - zoom.from) * factor);
}

/**
 * @param {Timeline} timeline
 * @param {Point[][]} visible each line's points
 * @param {HTMLCanvasElement} canvas
 */
function timelineInput({ id, commits, lines, zoom, format, picked, pick }, visible, canvas) {
  const places = [...new Set(visible.flatMap((points) => points.map(({ x }) => x)))].sort((a, b) => a - b);
  const spoken = h("span", { class: "unseen", "aria-live": "polite" });
  /** @type {number | undefined} */
  let cursor;
  /** @type {{place: number, pixel: number, moved: boolean} | undefined} */
  let drag;

  /** @type {ChartPlugin} */
  const plugin = {
    id: "cursor",
    afterDatasetsDraw({ ctx, chartArea: { top, height }, scales: { x } }) {
      ctx.save();
      ctx.fillStyle = theme.value("text");
      if (picked !== undefined && places.includes(picked)) ctx.fillRect(x.getPixelForValue(picked) - 1, top, 2, height);
      if (cursor !== undefined) {
        const pixel = x.getPixelForValue(cursor);
        ctx.globalAlpha = drag?.moved ? 0.18 : 0.5;
        ctx.fillRect(pixel - 0.5, top, drag?.moved ? x.getPixelForValue(drag.place) - pixel : 1, height);
      }
      ctx.restore();
    },
  };

  /** @param {number | undefined} place */
  function moveCursor(place) {
    const chart = Chart.getChart(canvas);
    if (!chart) return [];
    cursor = place;
    const active = visible
      .map((points, datasetIndex) => ({ datasetIndex, index: points.findIndex(({ x }) => x === place) }))
      .filter(({ index }) => index >= 0);
    chart.setActiveElements(active);
    chart.tooltip?.setActiveElements(active, { x: 0, y: 0 });
    chart.render();
    return active;
  }

  /** @param {PointerEvent} event */
  function nearestPlace({ clientX }) {
    const wanted =
      Chart.getChart(canvas)?.scales.x.getValueForPixel(clientX - canvas.getBoundingClientRect().left) ?? 0;
    return places.reduce(
      (best, place) => (Math.abs(place - wanted) < Math.abs(best - wanted) ? place : best),
      places[0],
    );
  }

  function followPointer() {
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      drag = { place: nearestPlace(event), pixel: event.clientX, moved: false };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (drag && Math.abs(event.clientX - drag.pixel) > 8) drag.moved = true;
      moveCursor(nearestPlace(event));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!drag) return;
      const { place: start, moved } = drag;
      const end = nearestPlace(event);
      drag = undefined;
      if (moved && end !== start) change(zoomSettings(commits, zoom, Math.min(start, end), Math.abs(end - start)));
      else pick(end);
    });
    for (const name of ["pointerleave", "pointercancel", "blur"]) {
      canvas.addEventListener(name, () => {
        drag = undefined;
        moveCursor(undefined);
      });
    }
  }

  function followKeys() {
    canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const found = places.indexOf(cursor ?? picked ?? -1);
      const index = found < 0 ? places.length - 1 : found;
      /** @param {number} steps */
      const step = (steps) => () => {
        const place = places[Math.max(0, Math.min(places.length - 1, index + steps))];
        const values = moveCursor(place).map(
          (point) => `${lines[point.datasetIndex].label} ${format(visible[point.datasetIndex][point.index].y, 4)}`,
        );
        const { commit, subject } = commits.baseline[place];
        spoken.textContent = `${values.join(", ")} at ${shortHash(commit)} ${subject}`;
      };
      /** @param {number} factor */
      const zoomBy = (factor) => () => change(zoomedBy(commits, zoom, factor, places[index]));
      const action = new Map(
        Object.entries({
          ArrowLeft: step(found < 0 ? 0 : -1),
          ArrowRight: step(1),
          PageUp: step(-20),
          PageDown: step(20),
          Home: step(-Infinity),
          End: step(Infinity),
          Enter: () => pick(places[index]),
          "+": zoomBy(0.5),
          "=": zoomBy(0.5),
          "-": zoomBy(2),
          0: () => change({ from: "", to: "" }),
        }),
      ).get(event.key);
      if (!action) return;
      event.preventDefault();
      action();
    });
  }

  if (places.length > 0) {
    filled(canvas, { id, tabindex: 0, role: "application" }, []);
    canvas.style.cursor = "crosshair";
    followPointer();
    followKeys();
  }
  return { plugin, spoken };
}

/**
 * Buttons that do what dragging does.
 * @param {Commits} commits
 * @param {Zoom} zoom
 * @param {number} [around] by default the newest commit if it is in view, and otherwise the middle
 */
function zoomButtons(commits, zoom, around) {
  const { first, last, from, to } = zoom;
  const centre = around ?? (to === last ? to : (from + to) / 2);
  const zoomed = from > first || to < last;
  /** @param {number} direction */
  const slid = (direction) => zoomSettings(commits, zoom, from + direction * Math.ceil((to - from) / 2), to - from);
  return h(
    "div",
    { class: "row chips", role: "group", "aria-label": "Zoom" },
    buttonFor("earlier", "←", from > first && slid(-1), "Earlier"),
    buttonFor("later", "→", to < last && slid(1), "Later"),
    buttonFor("zoom-in", "+", to - from > 1 && zoomedBy(commits, zoom, 0.5, centre), "Zoom in"),
    buttonFor("zoom-out", "−", zoomed && zoomedBy(commits, zoom, 2, centre), "Zoom out"),
    buttonFor("zoom-all", "All commits", zoomed && { from: "", to: "" }),
  );
}
