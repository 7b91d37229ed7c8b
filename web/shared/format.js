// Numbers, durations and dates as people read them, in the same forms as earviz-replay prints.

/** What stands for a value that is not known. */
export const NO_VALUE = "–";

const PREFIXES = ["", "k", "M", "G", "T", "P", "E"];

/** @type {Map<string, [string, number]>} Units that take a prefix, with the one they already have. */
const PREFIXED_UNITS = new Map([
  ["", ["", 1]],
  ["J", ["J", 1]],
  ["W", ["W", 1]],
  ["Wh", ["Wh", 1]],
  ["kHz", ["Hz", 1e3]],
  ["B", ["B", 1]],
  ["B/s", ["B/s", 1]],
  ["GB/s", ["B/s", 1e9]],
  ["GFLOPS", ["FLOPS", 1e9]],
]);

/**
 * A number with so many decimals. All figures are rounded here, as C's printf rounds them, so that a page and
 * the terminal agree: an exact half goes to the even digit, where toFixed would go up.
 * @param {number} value
 * @param {number} decimals
 */
export function fixed(value, decimals) {
  const cut = /^(.*[02468])\.?50{29}$/.exec(value.toFixed(decimals + 30));
  return cut ? cut[1] : value.toFixed(decimals);
}

/**
 * A number with so many significant digits, and all of those before the point: "0.0360", "1234".
 * @param {number} value
 * @param {number} digits
 */
export function significant(value, digits) {
  const exponent = Number(value.toExponential(digits - 1).split("e")[1]);
  return Math.abs(exponent) > 20
    ? value.toPrecision(digits)
    : fixed(value, Math.max(0, digits - 1 - exponent));
}

/**
 * A number with a prefix where the unit takes one: "239 kJ", "2.40 GHz" from kHz, "0.36", "62 °C".
 * @param {number | null | undefined} value
 * @param {string} unit
 * @param {number} digits how many are significant
 */
export function quantity(value, unit = "", digits = 3) {
  if (value == null || !Number.isFinite(value)) return NO_VALUE;
  let prefix = 0;
  const prefixed = PREFIXED_UNITS.get(unit);
  if (prefixed && value !== 0) {
    unit = prefixed[0];
    value *= prefixed[1];
    for (; Math.abs(Number(value.toPrecision(digits))) >= 1000 && prefix + 1 < PREFIXES.length; prefix++)
      value /= 1000;
  }
  let text = significant(value, digits);
  if (Math.abs(Number(text)) < 1 || (prefix === 0 && Number.isInteger(value))) text = String(Number(text));
  return `${text} ${PREFIXES[prefix]}${unit}`.trim();
}

/**
 * A figure without zeros at its end: "2.5 GHz".
 * @param {string} text
 */
export const terse = (text) => text.replace(/\.0*(?= |$)|(\.\d*[1-9])0+(?= |$)/, "$1");

/**
 * For ticks, and for values that have no more digits.
 * @param {number} value
 * @param {string} unit
 * @param {number} digits
 */
export const terseQuantity = (value, unit, digits) => terse(quantity(value, unit, digits));

/** @param {(string | false | null | undefined)[]} parts */
export const listed = (parts) => parts.filter(Boolean).join(" · ");

/**
 * A figure that stays on one line with its unit.
 * @param {string} text
 */
export function unbroken(text) {
  return text.replaceAll(" ", "\u00a0");
}

/**
 * A share of 1 as a percentage: "4.2%", "87%".
 * @param {number | null | undefined} share
 */
export function percent(share) {
  if (share == null || !Number.isFinite(share)) return NO_VALUE;
  const nearAnEnd = Math.abs(share) < 0.0995 || (share > 0.99 && share < 1);
  return `${Number(fixed(share * 100, nearAnEnd ? 1 : 0))}%`;
}

/**
 * "1 node", "4,096 nodes".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @type {[string, number][]} */
const TIME_UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/**
 * The two largest units: "850 ms", "42 s", "4 min 20 s", "1 h 5 min", "2 d 3 h".
 * @param {number | null | undefined} seconds
 */
export function duration(seconds) {
  if (seconds == null || !Number.isFinite(seconds)) return NO_VALUE;
  for (let i = 0; i + 1 < TIME_UNITS.length; i++) {
    const [[large, largeSeconds], [small, smallSeconds]] = TIME_UNITS.slice(i);
    if (seconds + (TIME_UNITS[i + 2]?.[1] ?? 1) / 2 < largeSeconds) continue;
    const count = Math.round(seconds / smallSeconds);
    const ratio = largeSeconds / smallSeconds;
    const whole = `${Math.floor(count / ratio)} ${large}`;
    return count % ratio === 0 ? whole : `${whole} ${count % ratio} ${small}`;
  }
  return seconds > 0 && seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${Math.round(seconds)} s`;
}

/**
 * The reader's local time with its zone: "2026-01-31 14:30:00 CET".
 * @param {number} unixSeconds
 */
export function date(unixSeconds) {
  const moment = new Date(unixSeconds * 1000);
  // Swedish dates are ISO 8601's.
  const zone = moment.toLocaleTimeString("en-GB", { timeZoneName: "short" }).split(" ").pop();
  return `${moment.toLocaleString("sv-SE")} ${zone}`;
}
