// Numbers as pawl's reports print them, and conversion between units of one kind.
"use strict";

/** For each kind, its display units from the smallest, and the step between them. */
const UNIT_LADDERS = [
  { step: 1000, names: ["ns", "µs", "ms", "s"] },
  { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
  { step: 1000, names: ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"] },
  { step: 1000, names: ["FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"] },
];

/** @type {Map<string, {ladder: typeof UNIT_LADDERS[number], scale: number}>} */
const KNOWN_UNITS = new Map();
for (const ladder of UNIT_LADDERS) {
  ladder.names.forEach((name, rung) => KNOWN_UNITS.set(name.toLowerCase(), { ladder, scale: ladder.step ** rung }));
}
for (const [spellings, unit, times] of /** @type {[string, string, number][]} */ ([
  ["ps", "ns", 1e-3],
  ["nsec nanosecond nanoseconds", "ns", 1],
  ["us μs usec microsecond microseconds", "ns", 1e3],
  ["msec millisecond milliseconds", "ms", 1],
  ["sec secs second seconds", "s", 1],
  ["min", "s", 60],
  ["byte bytes", "b", 1],
  ["kb", "b", 1e3],
  ["mb", "b", 1e6],
  ["gb", "b", 1e9],
  ["bytes/s", "b/s", 1],
  ["kib/s", "b/s", 2 ** 10],
  ["mib/s", "b/s", 2 ** 20],
  ["gib/s", "b/s", 2 ** 30],
  ["flops", "flop/s", 1],
  ["gflops", "flop/s", 1e9],
  ["tflops", "flop/s", 1e12],
])) {
  const known = KNOWN_UNITS.get(unit);
  for (const spelling of spellings.split(" ")) {
    if (known) KNOWN_UNITS.set(spelling, { ladder: known.ladder, scale: known.scale * times });
  }
}

/** @param {string} unit */
function knownUnit(unit) {
  // "Mb" and "Gb" are bits.
  return /^[MG]b/.test(unit) ? undefined : KNOWN_UNITS.get(unit.toLowerCase().replace(/\/(op|iter)$/, ""));
}

/**
 * @param {string} from
 * @param {string} to
 * @returns {number | null} what to multiply by, or null between kinds
 */
function conversionFactor(from, to) {
  if (from === to) return 1;
  const [source, target] = [knownUnit(from), knownUnit(to)];
  return source && target && source.ladder === target.ladder ? source.scale / target.scale : null;
}

/** @param {number} value */
function formatCount(value) {
  return Math.round(value).toLocaleString("en-US");
}

/**
 * @param {number} value
 * @param {number} digits significant ones; a whole part is never cut
 */
function formatNumber(value, digits = 3) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e15)) return value.toExponential(digits - 1);
  const rounded = value.toPrecision(digits);
  return size === 0 || rounded.includes("e") ? formatCount(value) : rounded;
}

/**
 * @param {number | null | undefined} value
 * @param {string} unit
 * @param {number} digits
 */
function formatValue(value, unit, digits = 3) {
  if (typeof value !== "number") return "";
  const known = knownUnit(unit);
  if (known) {
    const { step, names } = known.ladder;
    let [scaled, rung] = [value * known.scale, 0];
    for (; rung + 1 < names.length && Math.abs(scaled) >= step - 0.5; rung += 1) scaled /= step;
    return `${formatNumber(scaled, digits)} ${names[rung]}`;
  }
  if (unit === "x") return `${formatNumber(value, digits)}×`;
  if (unit === "%") return `${formatNumber(value, digits)}%`;
  const number = Number.isInteger(value) && Math.abs(value) < 1e15 ? formatCount(value) : formatNumber(value, digits);
  return ["", "count", "ratio"].includes(unit) ? number : `${number} ${unit}`;
}

/** @type {(unit: string) => (value: number, digits: number) => string} */
const formatterOf = (unit) => (value, digits) => formatValue(value, unit, digits);

/**
 * @param {number} value
 * @param {string} size its magnitude as text
 */
function signed(value, size) {
  return value === 0 ? size : `${value > 0 ? "+" : "−"}${size}`;
}

/** @param {number | null} fraction */
function formatChange(fraction) {
  if (fraction === null || !Number.isFinite(fraction)) return "";
  const percent = Math.abs(fraction * 100);
  if (percent < 0.005) return "0.0%";
  return signed(fraction, `${percent >= 1000 ? formatNumber(percent) : percent.toFixed(percent < 1 ? 2 : 1)}%`);
}

/**
 * A tolerance or a threshold is a difference for a metric in decibels, and a fraction for any other.
 * @param {number} tolerance
 * @param {string} unit the metric's
 */
function formatTolerance(tolerance, unit) {
  return unit === "dB" ? `${tolerance} dB` : `${Number((tolerance * 100).toPrecision(3))}%`;
}

/** @type {Record<"hour" | "day" | "date" | "minute", Intl.DateTimeFormatOptions>} */
const TIME_FORMATS = {
  hour: { hour: "2-digit", minute: "2-digit" },
  day: {},
  date: { year: "numeric" },
  minute: { year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" },
};

/**
 * Formats a time in the reader's time zone.
 * @param {string} time ISO 8601
 * @param {keyof typeof TIME_FORMATS} precision
 */
function formatTime(time, precision = "date") {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  return date.toLocaleString("en-GB", { day: "numeric", month: "short", ...TIME_FORMATS[precision] });
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 || noun.endsWith("s") ? "" : "s"}`;
}
