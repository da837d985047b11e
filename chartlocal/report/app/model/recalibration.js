// Changing axes. Points keep their pixels and get new values; typed fields keep their values.
/** @import { Axis, Cell, Series, Sheet } from "#app/model/types.js" */

import {
  getUnitsPerPixel,
  isContinuous,
  readValue,
  readX,
  toPixel,
  toValue,
  xToPixel,
} from "#app/model/axis.js";
import { formatX } from "#app/model/numbers.js";
import {
  hasPoint,
  isTyped,
  TYPES_WITH_FIXED_X,
  VALUE_INTERVAL_FIELDS,
  X_INTERVAL_FIELDS,
} from "#app/model/sheet.js";
import { getLayerBase } from "#app/model/stacks.js";

/** A value that was read, not measured, is kept if the new axis puts it this near to its point. */
const READING_TOLERANCE_PX = 3;

/**
 * Add `axes`, or replace the axes that have their ids.
 * @param {Sheet} sheet
 * @param {Axis[]} axes
 */
export function setAxes(sheet, axes) {
  const allSeries = [...sheet.columns, ...sheet.auxiliarySeries];
  const oldAxes = allSeries.map((series) => getSeriesAxes(sheet, series));
  for (const axis of axes) {
    const index = sheet.axes.findIndex(({ id }) => id === axis.id);
    sheet.axes[index < 0 ? sheet.axes.length : index] = axis;
  }
  sheet.calibration ??= { fit: 0 };
  for (const [index, series] of allSeries.entries()) {
    assignMissingAxes(sheet, series);
    recalibrateSeries(sheet, series, oldAxes[index]);
  }
}

/**
 * Measure `series` along the value axis `axisId`.
 * @param {Sheet} sheet
 * @param {Series} series
 */
export function moveSeriesToAxis(sheet, series, axisId) {
  const oldAxes = getSeriesAxes(sheet, series);
  if (sheet.getAxis(series.x_axis_id)?.along === sheet.getAxis(axisId).along) {
    series.x_axis_id = null;
  }
  series.value_axis_id = axisId;
  assignMissingAxes(sheet, series);
  recalibrateSeries(sheet, series, oldAxes);
}

/**
 * Values are along y, unless only x has numbers.
 * @param {Sheet} sheet
 * @param {Series} series
 */
export function assignMissingAxes(sheet, series) {
  if (series.type === "pie") return;
  const numericAxes = sheet.axes.filter((axis) => isContinuous(axis) && axis.scale !== "date");
  const valueAxis =
    numericAxes.find(({ id }) => id === series.value_axis_id) ??
    numericAxes.find(({ along }) => along === "y") ??
    numericAxes[0];
  if (!valueAxis) return;
  series.value_axis_id = valueAxis.id;
  series.x_axis_id ??= sheet.axes.find(({ along }) => along !== valueAxis.along)?.id;
}

/** @param {Sheet} sheet */
function getSeriesAxes(sheet, series) {
  const valueAxis = sheet.getAxis(series.value_axis_id);
  return {
    valueAxis: isContinuous(valueAxis) ? valueAxis : undefined,
    xAxis: sheet.getXAxis(series),
  };
}

/** @param {Sheet} sheet */
function recalibrateSeries(sheet, series, oldAxes) {
  const { valueAxis, xAxis } = getSeriesAxes(sheet, series);
  const column = sheet.columns.indexOf(series);
  const cells = column < 0 ? series.points : sheet.rows.map((row) => row.cells[column]);
  for (const [index, cell] of cells.entries()) {
    if (!hasPoint(cell)) continue;
    if (valueAxis && valueAxis !== oldAxes.valueAxis) {
      const isPositional = Boolean(sheet.getValueAxis(series));
      if (isPositional) recalibrateValue(cell, series.stacked, oldAxes.valueAxis, valueAxis);
      const fields = isPositional ? VALUE_INTERVAL_FIELDS : ["value"];
      convertFields(cell, fields, oldAxes.valueAxis, valueAxis);
    }
    if (xAxis && xAxis !== oldAxes.xAxis) {
      const hasRowX = TYPES_WITH_FIXED_X.includes(series.type) && cell.x_value != null;
      const oldAxis = hasRowX && oldAxes.xAxis;
      recalibrateX(cell, xAxis, oldAxis ? xToPixel(oldAxis, cell.x_value) : cell[xAxis.along]);
      convertFields(cell, X_INTERVAL_FIELDS, oldAxes.xAxis, xAxis);
      if (column < 0) cell.row = formatX(cell.x_value);
      else if (!isTyped(cell, "x_value")) relabelRow(sheet.rows[index], cell);
    }
  }
}

/** @param {Cell} cell */
function recalibrateValue(cell, isStacked, oldAxis, axis) {
  const oldBase = isStacked && oldAxis ? getLayerBase(oldAxis, cell) : 0;
  const base = oldBase && toValue(axis, toPixel(oldAxis, oldBase));
  const pixel = cell[axis.along];
  if (isTyped(cell, "value")) {
    const typedPixel = toPixel(axis, base + cell.value);
    if (Number.isFinite(typedPixel)) cell[axis.along] = typedPixel;
    cell.measured = null;
    return;
  }
  cell.measured = readValue(axis, pixel, base);
  const distancePx = Math.abs(cell.value - cell.measured) / getUnitsPerPixel(axis, pixel);
  if (cell.origin === "read" && distancePx <= READING_TOLERANCE_PX) return;
  cell.value = cell.measured;
  if (cell.origin === "read") cell.origin = "measured";
}

/** @param {Cell} cell */
function recalibrateX(cell, axis, pixel) {
  if (!isTyped(cell, "x_value") || cell.x_value == null) {
    cell.x_value = readX(axis, pixel);
  } else if (Number.isFinite(xToPixel(axis, cell.x_value))) {
    cell[axis.along] = xToPixel(axis, cell.x_value);
  }
}

/** The points of a row share one x, that of its first point. A typed label stays. */
function relabelRow(row, cell) {
  const first = row.cells.find(hasPoint);
  if (first !== cell && first.x_value != null) cell.x_value = first.x_value;
  else if (!row.cells.some((other) => isTyped(other, "x_value"))) row.label = formatX(cell.x_value);
}

/** Convert fields that have no pixel of their own, through the pixel that `oldAxis` gives them. */
function convertFields(cell, fields, oldAxis, axis) {
  if (oldAxis?.along !== axis.along) return;
  for (const field of fields.filter((name) => cell[name] != null && !isTyped(cell, name))) {
    const pixel = toPixel(oldAxis, cell[field]);
    if (Number.isFinite(pixel)) cell[field] = readValue(axis, pixel);
  }
}
