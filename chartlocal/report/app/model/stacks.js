// Stacked series, in which a point is the far end of its layer.
// A layer's base is derived from its own point, so it stays put if another layer is changed.
/** @import { Axis, Cell, CellAddress, Sheet } from "#app/model/types.js" */

import { toPixel, toValue } from "#app/model/axis.js";
import { hasPoint, isTyped } from "#app/model/sheet.js";

const ADJACENCY_TOLERANCE_PX = 2.5;

/**
 * Return the axis value at which the layer of `cell` begins.
 * @param {Axis} axis
 * @param {Cell} cell
 */
export function getLayerBase(axis, cell) {
  const thickness = isTyped(cell, "value") ? cell.value : (cell.measured ?? cell.value);
  const base = toValue(axis, cell[axis.along]) - thickness;
  return isAdjacent(axis, base, 0) ? 0 : base;
}

/**
 * Return the end of the nearest layer beneath the axis value `end`, for a new point at `address`.
 * @param {Sheet} sheet
 * @param {CellAddress} address
 */
export function findBaseBeneath(sheet, address, end) {
  const axis = sheet.getValueAxis(sheet.columns[address.column]);
  const ends = getOtherLayers(sheet, address)
    .filter((cell) => cell[axis.along] != null)
    .map((cell) => toValue(axis, cell[axis.along]))
    .filter((otherEnd) => otherEnd * end > 0 && Math.abs(otherEnd) < Math.abs(end));
  return end < 0 ? Math.min(0, ...ends) : Math.max(0, ...ends);
}

/**
 * Return the layer that begins at the axis value `base` and extends beyond `end`, unless a person
 * typed its value.
 * @param {Sheet} sheet
 * @param {CellAddress} address
 */
export function findLayerBeyond(sheet, address, base, end) {
  const axis = sheet.getValueAxis(sheet.columns[address.column]);
  return getOtherLayers(sheet, address)
    .filter((cell) => hasPoint(cell) && !isTyped(cell, "value"))
    .filter((cell) => toValue(axis, cell[axis.along]) / end > 1)
    .find((cell) => isAdjacent(axis, getLayerBase(axis, cell), base));
}

/** @param {Sheet} sheet */
function getOtherLayers(sheet, { row, column }) {
  const axisId = sheet.columns[column].value_axis_id;
  return sheet.rows[row].cells.filter((_, index) => {
    const series = sheet.columns[index];
    return index !== column && series.stacked && series.value_axis_id === axisId;
  });
}

function isAdjacent(axis, first, second) {
  const distance = Math.abs(toPixel(axis, first) - toPixel(axis, second));
  return first === second || distance <= ADJACENCY_TOLERANCE_PX;
}
