// Typed and pasted text. A point follows its typed value.
/** @import { CellAddress, Sheet } from "#app/model/types.js" */

import { parseX, toPixel, xToPixel } from "#app/model/axis.js";
import { parseNumber } from "#app/model/numbers.js";
import { setField } from "#app/model/points.js";
import { getRowDirection, getRowPixels, getRowX } from "#app/model/rows.js";
import { addSeries } from "#app/model/series.js";
import { hasPoint, VALUE_INTERVAL_FIELDS, X_INTERVAL_FIELDS } from "#app/model/sheet.js";
import { getLayerBase } from "#app/model/stacks.js";

/**
 * Set a label or a value. Throws `InputError` if a value is not a number.
 * @param {Sheet} sheet
 * @param {CellAddress} address
 */
export function setText(sheet, address, text) {
  const { row, column } = address;
  if (text === sheet.getText(address)) return;
  if (row >= 0 && column >= 0) {
    setValue(sheet, address, parseNumber(text, { unit: sheet.getCell(address).unit }));
  } else if (row >= 0) setRowLabel(sheet, row, text);
  else if (column >= 0) sheet.columns[column].name = text;
  else sheet.corner = text;
}

/**
 * Write a block of text with its top left at `start`, adding rows and series as needed.
 * @param {Sheet} sheet
 * @param {CellAddress} start
 * @param {string[][]} block
 */
export function pasteBlock(sheet, start, block) {
  for (const [rowOffset, texts] of block.entries()) {
    for (const [columnOffset, text] of texts.entries()) {
      const address = { row: start.row + rowOffset, column: start.column + columnOffset };
      if (address.row === sheet.rows.length) sheet.insertRow(address.row);
      if (address.column === sheet.columns.length) addSeries(sheet, address.column);
      setText(sheet, address, text);
    }
  }
}

/**
 * @param {Sheet} sheet
 * @param {CellAddress} address
 */
export function setValue(sheet, address, value) {
  const [series, cell] = [sheet.columns[address.column], sheet.getCell(address)];
  const axis = sheet.getValueAxis(series);
  if (value == null) {
    for (const field of [...VALUE_INTERVAL_FIELDS, ...X_INTERVAL_FIELDS]) cell[field] = null;
  } else {
    cell.x_value ??= getRowX(sheet, address);
  }
  if (axis && value != null && (hasPoint(cell) || !series.stacked)) {
    const along = getRowDirection(sheet, address.column);
    const rowPixel = cell[along] ?? getRowPixels(sheet, address.column)[address.row];
    const pixel = toPixel(axis, value + (series.stacked ? getLayerBase(axis, cell) : 0));
    if (Number.isFinite(pixel + rowPixel)) {
      Object.assign(cell, { [along]: rowPixel, [axis.along]: pixel });
    }
  }
  setField(cell, "value", value, { typed: true });
}

/** @param {Sheet} sheet */
function setRowLabel(sheet, row, text) {
  sheet.rows[row].label = text;
  for (const [column, cell] of sheet.rows[row].cells.entries()) {
    const axis = sheet.getXAxis(sheet.columns[column]);
    if (cell.value == null) continue;
    const scale = typeof cell.x_value === "string" ? "date" : "linear";
    const isCategory = !axis && cell.x_value == null;
    const x = isCategory ? null : (parseX(axis ?? { scale }, text) ?? cell.x_value);
    setField(cell, "x_value", x, { typed: true });
    const pixel = axis && x != null ? xToPixel(axis, x) : NaN;
    if (hasPoint(cell) && Number.isFinite(pixel)) cell[axis.along] = pixel;
  }
}
