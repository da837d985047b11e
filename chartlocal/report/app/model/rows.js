// Finding or creating the row of a point.
/** @import { CellAddress, Direction, Position, Sheet } from "#app/model/types.js" */

import { getOtherDirection, parseX, readX, xToPixel } from "#app/model/axis.js";
import { formatX } from "#app/model/numbers.js";
import { hasPoint, TYPES_WITH_FIXED_X } from "#app/model/sheet.js";

/** Points of different series share a row, and its x, if they are this near. */
const SAME_X_TOLERANCE_PX = 0.75;
/** The distance between categories where it can't be measured. */
const DEFAULT_PITCH_PX = 24;

/**
 * Return the direction in the image along which the rows of `column` follow each other.
 * @param {Sheet} sheet
 */
export function getRowDirection(sheet, column) {
  return getOtherDirection(sheet.getValueAxis(sheet.columns[column]).along);
}

/**
 * Return the `x_value` of a row, from its points or else from its label; or null.
 * @param {Sheet} sheet
 * @param {CellAddress} address
 */
export function getRowX(sheet, { row, column }) {
  const { cells, label } = sheet.rows[row];
  const axis = sheet.getXAxis(sheet.columns[column]);
  const cell = cells.find((item) => item.value != null && item.x_value != null);
  return cell?.x_value ?? (axis ? parseX(axis, label) : null);
}

/**
 * Return the pixel of each row along the row direction, or NaN where it is unknown.
 * @param {Sheet} sheet
 */
export function getRowPixels(sheet, column) {
  const series = sheet.columns[column];
  const [axis, along] = [sheet.getXAxis(series), getRowDirection(sheet, column)];
  const ticks = getCategoryTicks(sheet, column);
  return sheet.rows.map(({ cells, label }, row) => {
    if (axis) {
      const x = getRowX(sheet, { row, column });
      return x == null ? NaN : xToPixel(axis, x);
    }
    const pixels = cells.map((cell) => cell[along]).filter((pixel) => pixel != null);
    const matches = ticks.filter((tick) => tick.label === label);
    if (matches.length === 1) return matches[0].pixel;
    return pixels.reduce((sum, pixel) => sum + pixel, 0) / pixels.length;
  });
}

/**
 * Return the row for a new point of `column` at `position`, and the point's `x_value`. The row is
 * created if there is none. `selectedRow`, or else the row after it, is used if it has no position.
 * @param {Sheet} sheet
 * @param {Position} position
 */
export function allocateRow(sheet, column, position, selectedRow = -1) {
  const axis = sheet.getXAxis(sheet.columns[column]);
  const pixel = position[getRowDirection(sheet, column)];
  const rowPixels = getRowPixels(sheet, column);
  const isCategory = !axis || TYPES_WITH_FIXED_X.includes(sheet.columns[column].type);
  const tolerance = isCategory ? getPitch(sheet, column, rowPixels) / 2 : SAME_X_TOLERANCE_PX;
  const getDistance = (row) => Math.abs(rowPixels[row] - pixel);
  let [row] = [...sheet.rows.keys()]
    .filter((index) => getDistance(index) < tolerance)
    .filter((index) => {
      const cell = sheet.rows[index].cells[column];
      // A category has one point per series, so a second point moves the first.
      return !hasPoint(cell) || (isCategory && isSameMark(sheet, column, cell, pixel, tolerance));
    })
    .sort((first, second) => getDistance(first) - getDistance(second));
  if (row != null) return { row, x: getRowX(sheet, { row, column }) };

  const x = axis ? readX(axis, pixel) : null;
  const tick = getCategoryTicks(sheet, column).find((item) => {
    return Math.abs(item.pixel - pixel) < tolerance;
  });
  const label = axis ? formatX(x) : (tick?.label ?? "");
  row = (selectedRow < 0 ? [] : [selectedRow, selectedRow + 1]).find(
    (index) => Number.isNaN(rowPixels[index]) && !(axis && sheet.rows[index].label),
  );
  if (row == null) {
    row = findInsertionIndex(rowPixels, pixel, axis ? isAscending(axis) : true);
    sheet.insertRow(row);
  }
  sheet.rows[row].label ||= label;
  return { row, x };
}

/** @param {Sheet} sheet */
export function getCategoryTicks(sheet, column) {
  const axis = sheet.getAxis(sheet.columns[column].x_axis_id);
  return axis?.scale === "category" ? axis.ticks : [];
}

function isSameMark(sheet, column, cell, pixel, tolerance) {
  return Math.abs(cell[getRowDirection(sheet, column)] - pixel) < tolerance / 2;
}

function isAscending(axis) {
  return axis.ticks[0].pixel < axis.ticks.at(-1).pixel;
}

function getPitch(sheet, column, rowPixels) {
  const ticks = getCategoryTicks(sheet, column);
  const gaps = [rowPixels, ticks.map((tick) => tick.pixel)].flatMap((pixels) => {
    const sorted = pixels.filter(Number.isFinite).sort((first, second) => first - second);
    return sorted.slice(1).map((pixel, index) => pixel - sorted[index]);
  });
  const pitch = Math.min(...gaps.filter((gap) => gap > 1));
  return Number.isFinite(pitch) ? pitch : DEFAULT_PITCH_PX;
}

function findInsertionIndex(rowPixels, pixel, isAscendingByDefault) {
  const known = rowPixels.filter(Number.isFinite);
  const ascends = known.length > 1 ? known[0] <= known.at(-1) : isAscendingByDefault;
  const index = rowPixels.findIndex((other) => (ascends ? other > pixel : other < pixel));
  return index < 0 ? rowPixels.length : index;
}
