// Conversion between pixels and values, as `chartlocal.datamodel.axis.Axis` defines it.
/** @import { Axis, Direction } from "#app/model/types.js" */

import {
  formatDate,
  formatNumber,
  InputError,
  parseDate,
  parseNumber,
  roundToResolution,
} from "#app/model/numbers.js";

export const DIRECTION_NAMES = { x: "Horizontal", y: "Vertical" };
/** An x takes a rounder number, or the start of a month, if that is this near. */
const X_TOLERANCE_PX = 0.75;

/** @returns {Direction} */
export function getOtherDirection(along) {
  return along === "x" ? "y" : "x";
}

/** @param {Axis | undefined} axis */
export function isContinuous(axis) {
  return axis != null && axis.scale !== "category" && axis.ticks.length >= 2;
}

/** @param {Axis} axis */
export function describeAxis({ along, title, ticks }) {
  const range = [ticks[0], ticks.at(-1)].map(({ value }) => formatNumber(value)).join(" to ");
  return `${title || DIRECTION_NAMES[along]} (${range})`;
}

/** @param {Axis} axis */
export function toValue(axis, pixel) {
  const sign = axis.ticks[0].pixel < axis.ticks.at(-1).pixel ? 1 : -1;
  const [start, end] = getSegment(axis, (tick) => sign * tick.pixel > sign * pixel);
  const fraction = (pixel - start.pixel) / (end.pixel - start.pixel);
  return isLogarithmic(axis, start, end)
    ? start.value * (end.value / start.value) ** fraction
    : start.value + fraction * (end.value - start.value);
}

/**
 * The result is not finite for a `value` that a log axis can't show.
 * @param {Axis} axis
 */
export function toPixel(axis, value) {
  const [start, end] = getSegment(axis, (tick) => tick.value > value);
  const fraction = isLogarithmic(axis, start, end)
    ? Math.log(value / start.value) / Math.log(end.value / start.value)
    : (value - start.value) / (end.value - start.value);
  return start.pixel + fraction * (end.pixel - start.pixel);
}

export function getUnitsPerPixel(axis, pixel) {
  return Math.abs(toValue(axis, pixel + 0.5) - toValue(axis, pixel - 0.5));
}

/** Return the value at `pixel` minus `base`, rounded to the resolution of a pixel. */
export function readValue(axis, pixel, base = 0) {
  return roundToResolution(toValue(axis, pixel) - base, getUnitsPerPixel(axis, pixel));
}

/** Return the `x_value` at `pixel`: a number, or on a date axis an ISO date. */
export function readX(axis, pixel) {
  const [value, resolution] = [toValue(axis, pixel), getUnitsPerPixel(axis, pixel)];
  const isNear = (x) => Math.abs(xToPixel(axis, x) - pixel) <= X_TOLERANCE_PX;
  if (axis.scale === "date") {
    const monthStart = `${formatDate(value + 15).slice(0, 8)}01`;
    return isNear(monthStart) ? monthStart : formatDate(value);
  }
  const rounder = roundToResolution(value, 30 * resolution);
  return isNear(rounder) ? rounder : roundToResolution(value, resolution);
}

export function xToPixel(axis, x) {
  return toPixel(axis, typeof x === "string" ? parseDate(x) : x);
}

/** Return the `x_value` that the row label `text` names on `axis`, or null. */
export function parseX(axis, text) {
  if (axis.scale === "date") {
    const ordinal = parseDate(text);
    return ordinal == null ? null : formatDate(ordinal);
  }
  try {
    return parseNumber(text);
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

function getSegment({ ticks }, isAfter) {
  const index = ticks.findIndex(isAfter);
  const endIndex = index < 0 ? ticks.length - 1 : Math.max(index, 1);
  return [ticks[endIndex - 1], ticks[endIndex]];
}

function isLogarithmic(axis, start, end) {
  return ["log", "symlog"].includes(axis.scale) && start.value * end.value > 0;
}
