// An axis as the form holds it: two ticks, each a position and the text of its value.
/** @import { Axis, Direction, Sheet } from "#app/model/types.js" */
/**
 * @typedef {object} AxisDraft
 * @property {string} id
 * @property {Direction} along
 * @property {string} scale
 * @property {{ x?: number, y?: number, text: string }[]} ticks
 * @property {boolean} isChanged
 */

import { DIRECTION_NAMES, isContinuous } from "#app/model/axis.js";
import {
  formatDate,
  formatNumber,
  InputError,
  parseDate,
  parseNumber,
} from "#app/model/numbers.js";
import { createId, hasPoint } from "#app/model/sheet.js";

const MIN_TICK_DISTANCE_PX = 5;
const DATE_PATTERN = /\d[-/]\d|[a-z]{3}/i;

/**
 * Return a draft of each calibrated axis, and an empty draft for a direction that has none.
 * @param {Sheet} sheet
 * @returns {AxisDraft[]}
 */
export function createDrafts(sheet, [width, height]) {
  const [point] = sheet.iterateCells().find(([cell]) => hasPoint(cell)) ?? [];
  const inside = { x: point?.x ?? width / 2, y: point?.y ?? height / 2 };
  return /** @type {Direction[]} */ (["y", "x"]).flatMap((along) => {
    const axes = sheet.axes.filter((axis) => axis.along === along);
    const drafts = axes.filter(isContinuous).map((axis) => toDraft(axis, inside));
    return drafts.length ? drafts : [createEmptyDraft(along, axes[0]?.id)];
  });
}

/** @returns {AxisDraft} */
export function createEmptyDraft(along, id = createId("axis")) {
  return { id, along, scale: "linear", ticks: [{ text: "" }, { text: "" }], isChanged: false };
}

/** @param {AxisDraft} draft */
export function isEmptyDraft({ along, ticks }) {
  return ticks.every((tick) => tick[along] == null && !tick.text.trim());
}

/**
 * Convert a draft, keeping the title and unit of `previous`. Throws `InputError` if it is invalid.
 * @param {AxisDraft} draft
 * @param {Axis} [previous]
 * @returns {Axis}
 */
export function toAxis({ id, along, scale, ticks }, previous) {
  const fail = (problem) => {
    throw new InputError(`${DIRECTION_NAMES[along]} axis: ${problem}.`);
  };
  if (!ticks.every((tick) => Number.isFinite(tick[along]) && tick.text.trim())) {
    fail("both ticks need a position and a value");
  }
  const isDate =
    scale === "date" || ticks.some(({ text }) => DATE_PATTERN.test(text) && parseDate(text));
  const parseValue = (text) =>
    isDate
      ? (parseDate(text) ?? fail(`"${text}" is not a date such as 2020-03-15`))
      : parseNumber(text);
  const [first, second] = ticks
    .map((tick) => ({ value: parseValue(tick.text), pixel: tick[along] }))
    .sort((one, other) => one.value - other.value);
  if (first.value === second.value || Math.abs(first.pixel - second.pixel) < MIN_TICK_DISTANCE_PX) {
    fail("the two ticks must differ in position and in value");
  }
  if (scale === "log" && first.value <= 0) fail("the values of a log axis must be above 0");
  const { title, unit } = previous ?? {};
  const axisScale = isDate ? "date" : scale === "log" ? "log" : "linear";
  return { id, along, scale: axisScale, ticks: [first, second], title, unit };
}

export function formatTickValue(scale, value) {
  return scale === "date" ? formatDate(value) : formatNumber(value);
}

/** `inside` gives the coordinate across the axis, which a record doesn't store. */
function toDraft({ id, along, scale, ticks }, inside) {
  const ends = [ticks[0], ticks.at(-1)].map(({ value, pixel }) => {
    return { ...inside, [along]: pixel, text: formatTickValue(scale, value) };
  });
  return { id, along, scale: scale === "symlog" ? "linear" : scale, ticks: ends, isChanged: false };
}
