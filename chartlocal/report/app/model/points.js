// Placing and moving points, whose values come from their pixels.
/** @import { Cell, CellAddress, Position, Sheet } from "#app/model/types.js" */

import { readValue, toValue } from "#app/model/axis.js";
import { allocateRow, getRowDirection } from "#app/model/rows.js";
import { createEmptyCell, hasPoint, TYPES_WITH_FIXED_X } from "#app/model/sheet.js";
import { findBaseBeneath, findLayerBeyond, getLayerBase } from "#app/model/stacks.js";
import { addInferredXAxis, inferXAxis } from "#app/model/x-axis-inference.js";

const DUPLICATE_DISTANCE_PX = 0.5;
const NEW_ERROR_BAR_PX = 15;

/**
 * Set one numeric field of `cell`, and record whether it was typed or taken from a pixel.
 * @param {Cell} cell
 */
export function setField(cell, field, value, { typed }) {
  const otherFields = (cell.typed_fields ?? []).filter((name) => name !== field);
  cell[field] = value;
  cell.typed_fields = typed ? [...otherFields, field] : otherFields;
  if (field !== "value") return;
  Object.assign(cell, { confidence: value == null ? null : 1, origin: "edited", doubt: null });
  if (!typed) cell.measured = value;
}

/**
 * Add a point to `column`, and return its address. It is in the row of its x, or of its category.
 * @param {Sheet} sheet
 * @param {Position} position
 * @returns {CellAddress}
 */
export function placePoint(sheet, column, position, selectedRow = -1) {
  const duplicateRow = sheet.rows.findIndex(({ cells }) => {
    const { x, y } = cells[column];
    const distance = Math.hypot(x - position.x, y - position.y);
    return hasPoint(cells[column]) && distance < DUPLICATE_DISTANCE_PX;
  });
  if (duplicateRow >= 0) return { row: duplicateRow, column };
  addInferredXAxis(sheet, column);
  const { row, x } = allocateRow(sheet, column, position, selectedRow);
  const address = { row, column };
  setValueFromPixel(sheet, address, position);
  Object.assign(sheet.getCell(address), { x: position.x, y: position.y, x_value: x });
  return address;
}

/** @param {Sheet} sheet */
export function canMoveAlongX(sheet, column) {
  const series = sheet.columns[column];
  const axis = sheet.getXAxis(series) ?? inferXAxis(sheet, column);
  return Boolean(axis) && !TYPES_WITH_FIXED_X.includes(series.type);
}

/**
 * Move a point, and return its address, which changes with its x. A category keeps its position.
 * @param {Sheet} sheet
 * @param {CellAddress} address
 * @param {Position} position
 * @returns {CellAddress}
 */
export function movePoint(sheet, address, position) {
  const along = getRowDirection(sheet, address.column);
  const hasNewX = position[along] !== sheet.getCell(address)[along];
  const target =
    hasNewX && canMoveAlongX(sheet, address.column) ? moveToRow(sheet, address, position) : address;
  setValueFromPixel(sheet, target, position);
  return target;
}

/**
 * Move the end of an interval, such as `high` or `x_start`, to `position`.
 * @param {Sheet} sheet
 * @param {CellAddress} address
 */
export function moveIntervalEnd(sheet, address, field, position) {
  const axis = getFieldAxis(sheet, sheet.columns[address.column], field);
  setField(sheet.getCell(address), field, readValue(axis, position[axis.along]), { typed: false });
}

/**
 * Give a point an error bar, whose ends can then be dragged into position.
 * @param {Sheet} sheet
 * @param {CellAddress} address
 */
export function addErrorBar(sheet, address) {
  const [cell, axis] = [sheet.getCell(address), sheet.getValueAxis(sheet.columns[address.column])];
  const [low, high] = [-NEW_ERROR_BAR_PX, NEW_ERROR_BAR_PX]
    .map((offset) => readValue(axis, cell[axis.along] + offset))
    .sort((first, second) => first - second);
  Object.assign(cell, { low, high });
}

/** @param {Sheet} sheet */
export function getFieldAxis(sheet, series, field) {
  return field.startsWith("x_") ? sheet.getXAxis(series) : sheet.getValueAxis(series);
}

/** @param {Sheet} sheet */
function moveToRow(sheet, { row, column }, position) {
  addInferredXAxis(sheet, column);
  const [oldRow, series] = [sheet.rows[row], sheet.columns[column]];
  const [cell] = oldRow.cells.splice(column, 1, createEmptyCell());
  if (oldRow.cells.every((other) => other.value == null)) sheet.deleteRow(row);
  const target = allocateRow(sheet, column, position);
  const [newRow, along] = [sheet.rows[target.row], getRowDirection(sheet, column)];
  setField(cell, "x_value", target.x, { typed: false });
  newRow.cells[column] = Object.assign(cell, { [along]: position[along] });
  series.row_order &&= series.row_order.map((id) => (id === oldRow.id ? newRow.id : id));
  return { row: target.row, column };
}

/**
 * In a stack, the layer that began at the point keeps its far end, so its value changes too.
 * @param {Sheet} sheet
 */
function setValueFromPixel(sheet, address, position) {
  const [series, cell] = [sheet.columns[address.column], sheet.getCell(address)];
  const axis = sheet.getValueAxis(series);
  const [pixel, end] = [position[axis.along], toValue(axis, position[axis.along])];
  let base = 0;
  if (series.stacked) {
    base = hasPoint(cell) ? getLayerBase(axis, cell) : findBaseBeneath(sheet, address, end);
    const oldEnd = hasPoint(cell) ? toValue(axis, cell[axis.along]) : base;
    const beyond = findLayerBeyond(sheet, address, oldEnd, end);
    if (beyond)
      setField(beyond, "value", readValue(axis, beyond[axis.along], end), { typed: false });
  }
  cell[axis.along] = pixel;
  setField(cell, "value", readValue(axis, pixel, base), { typed: false });
}
