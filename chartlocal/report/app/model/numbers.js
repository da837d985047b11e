// Numbers and dates as text.

const MILLISECONDS_PER_DAY = 86_400_000;
/** Python's `date(1970, 1, 1).toordinal()`. */
const EPOCH_ORDINAL = 719_163;
const NUMBER_PATTERNS = {
  ".": /^[-+]?(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?(?:e[-+]?\d+)?$/i,
  ",": /^[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[-+]?\d+)?$/i,
};
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/** Invalid user input. Its message is shown in the page. */
export class InputError extends Error {}

export function formatNumber(value) {
  return value == null ? "" : String(Number(value.toPrecision(15)));
}

export function formatPercent(fraction) {
  return fraction == null ? "" : `${Math.floor(100 * fraction)}%`;
}

export function formatX(x) {
  return typeof x === "string" ? x : formatNumber(x);
}

/**
 * Parse a number with optional grouping, currency sign, percent sign or `unit`; empty text is null.
 * `locale` decides only text such as `1,200`, which is valid with either decimal mark.
 */
export function parseNumber(text, { unit = "", locale = navigator.language } = {}) {
  if (!text.trim()) return null;
  const digits = (unit ? text.replace(unit, "") : text)
    .normalize("NFKC")
    .replace(/[−–]/g, "-")
    .replace(/\p{Sc}|%\s*$/gu, "")
    .replace(/(?<=\d)[ '’](?=\d{3}(?!\d))/g, "")
    .replace(/^\s*([-+]?)\s*/, "$1")
    .trim();
  const [withPoint, withComma] = [".", ","].map((mark) => parseWithDecimalMark(digits, mark));
  if (withPoint == null && withComma == null) {
    throw new InputError(`"${text}" is not a number. Press Esc to keep the old value.`);
  }
  if (withPoint == null || withComma == null) return withPoint ?? withComma;
  if (withPoint === withComma || !(0.5).toLocaleString(locale).includes(",")) return withPoint;
  // The table shows a decimal point in every locale, so a point can't be taken as grouping.
  if (digits.includes(",")) return withComma;
  throw new InputError(`"${text}" is ambiguous. Type ${withComma} or ${digits.replace(".", ",")}.`);
}

function parseWithDecimalMark(text, decimalMark) {
  if (!NUMBER_PATTERNS[decimalMark].test(text) || !/\d/.test(text)) return null;
  const groupingMark = decimalMark === "." ? "," : ".";
  const value = Number(text.replaceAll(groupingMark, "").replace(",", "."));
  return Number.isFinite(value) ? value : null;
}

/** Return the ordinal of `2020-03-15`, `2020-03`, `2020`, `Mar 2020` or `15 March 2020`, or null. */
export function parseDate(text) {
  const iso = /^(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?$/.exec(text.trim());
  const named = /^(?:(\d\d?)\.? )?([a-z]{3})[a-z]*\.?(?: (\d\d?))?,? (\d{4})$/i.exec(text.trim());
  if (!iso && !named) return null;
  const fields = iso
    ? [iso[1], iso[2] ?? 1, iso[3] ?? 1]
    : [named[4], MONTHS.indexOf(named[2].toLowerCase()) + 1, named[1] ?? named[3] ?? 1];
  const [year, month, day] = fields.map(Number);
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 ? +date / MILLISECONDS_PER_DAY + EPOCH_ORDINAL : null;
}

export function formatDate(ordinal) {
  const date = new Date((Math.round(ordinal) - EPOCH_ORDINAL) * MILLISECONDS_PER_DAY);
  return date.toISOString().slice(0, 10);
}

/** Round `value` to the largest power of ten that is at most `resolution`. */
export function roundToResolution(value, resolution) {
  const step = 10 ** Math.floor(Math.log10(resolution));
  return Number((Math.round(value / step) * step).toPrecision(12)) + 0;
}
