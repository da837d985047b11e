// Recovering an x axis from the row labels, for tables that were stored without one.
/** @import { Axis, Sheet } from "#app/model/types.js" */

import { parseX, toPixel } from "#app/model/axis.js";
import { parseDate } from "#app/model/numbers.js";
import { getRowDirection, getRowPixels, getRowX } from "#app/model/rows.js";
import { createId } from "#app/model/sheet.js";

const MIN_ROW_COUNT = 3;
const MAX_RESIDUAL_PX = 2;
const CONTINUOUS_TYPES = ["line", "scatter", "area", "step"];

/**
 * Return the linear, log or date axis that fits all rows, if `column` has no x axis.
 * @param {Sheet} sheet
 * @returns {Axis | undefined}
 */
export function inferXAxis(sheet, column) {
  if (!lacksXAxis(sheet.columns[column])) return undefined;
  const [xValues, pixels] = [getXValues(sheet, column), getRowPixels(sheet, column)];
  const ticks = xValues
    .map((x, row) => ({ value: typeof x === "string" ? parseDate(x) : x, pixel: pixels[row] }))
    .filter(({ pixel }) => Number.isFinite(pixel))
    .sort((first, second) => first.value - second.value);
  if (ticks.length < MIN_ROW_COUNT || ticks.some(({ value }) => value == null)) return undefined;
  /** @type {Axis["scale"][]} */
  const scales = xValues.some((x) => typeof x === "string") ? ["date"] : ["linear", "log"];
  const along = getRowDirection(sheet, column);
  return scales
    .map((scale) => ({ id: createId("axis"), along, scale, ticks: [ticks[0], ticks.at(-1)] }))
    .find((axis) =>
      ticks.every(({ value, pixel }) => Math.abs(toPixel(axis, value) - pixel) <= MAX_RESIDUAL_PX),
    );
}

/**
 * Store the inferred x axis, if there is one. Without it, a point takes the x of the nearest row.
 * @param {Sheet} sheet
 */
export function addInferredXAxis(sheet, column) {
  const axis = inferXAxis(sheet, column);
  if (!axis) return;
  const xValues = getXValues(sheet, column);
  sheet.axes.push(axis);
  for (const [index, series] of sheet.columns.entries()) {
    if (!lacksXAxis(series)) continue;
    series.x_axis_id = axis.id;
    for (const [row, { cells }] of sheet.rows.entries()) {
      if (cells[index].value != null) cells[index].x_value ??= xValues[row];
    }
  }
}

function lacksXAxis(series) {
  return !series.x_axis_id && CONTINUOUS_TYPES.includes(series.type);
}

/** @param {Sheet} sheet */
function getXValues(sheet, column) {
  return sheet.rows.map(
    ({ label }, row) => getRowX(sheet, { row, column }) ?? parseX({ scale: "linear" }, label),
  );
}
