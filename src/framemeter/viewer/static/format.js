// Number formatting, with the same precision as the terminal report.

const integerFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const significantFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** @param {number} value */
export function formatInteger(value) {
  return integerFormat.format(value);
}

/** @param {number} value */
export function formatNumber(value) {
  if (Number.isNaN(value)) return "unknown";
  return Math.abs(value) >= 1000 ? formatInteger(value) : significantFormat.format(value);
}

/** @param {number} ms */
export function formatMs(ms) {
  const magnitude = Math.abs(ms);
  if (magnitude >= 99.95) return `${formatInteger(ms)} ms`;
  return `${ms.toFixed(magnitude >= 0.995 ? 1 : magnitude >= 0.01 || !magnitude ? 2 : 3)} ms`;
}

/** Formats a duration in s, ms or µs, depending on its magnitude. @param {number} ns */
export function formatDuration(ns) {
  if (ns >= 1e10) return `${formatNumber(Math.round(ns / 1e8) / 10)} s`;
  if (ns >= 1e5 || !ns) return formatMs(ns / 1e6);
  return `${(ns / 1e3).toFixed(ns >= 1e4 ? 0 : ns >= 1e3 ? 1 : 2)} µs`;
}

/** Formats a ruler label with as many digits as `stepNs` needs. @param {number} ns @param {number} stepNs */
export function formatTick(ns, stepNs) {
  const [unitNs, unit] = Math.abs(ns) >= 1e9 || stepNs >= 1e8 ? [1e9, "s"] : [1e6, "ms"];
  const digits = Math.max(Math.ceil(-Math.log10(stepNs / unitNs) - 1e-9), 0);
  return `${(ns / unitNs).toFixed(digits).replace("-", "−")} ${unit}`;
}

/** @param {number} fraction */
export function formatPercent(fraction) {
  return `${(fraction * 100).toFixed(fraction < 0.0095 ? 1 : 0)}%`;
}

/** @param {number} count @param {string} singular @param {string} [plural] */
export function formatCount(count, singular, plural = `${singular}s`) {
  return `${formatInteger(count)} ${count === 1 ? singular : plural}`;
}

/** Rounds an axis step up to 1, 2 or 5 times a power of ten. @param {number} minStep */
export function roundUpStep(minStep) {
  const power = 10 ** Math.floor(Math.log10(minStep));
  return power * ([1, 2, 5].find((factor) => factor * power >= minStep) ?? 10);
}
