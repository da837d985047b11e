// Operations on whole series.
/** @import { Series, Sheet } from "#app/model/types.js" */

import { placePoint } from "#app/model/points.js";
import { assignMissingAxes } from "#app/model/recalibration.js";
import { createId, hasPoint } from "#app/model/sheet.js";

export const SERIES_TYPES = [
  "unknown",
  "bar",
  "line",
  "scatter",
  "area",
  "step",
  "box",
  "histogram",
  "pie",
  "heatmap",
];

/**
 * Insert an empty series with the type and the axes of its neighbour.
 * @param {Sheet} sheet
 */
export function addSeries(sheet, column) {
  const neighbor = sheet.columns[column - 1] ?? sheet.columns[column];
  let number = sheet.columns.length + 1;
  while (sheet.columns.some(({ name }) => name === `Series ${number}`)) number += 1;
  /** @type {Series} */
  const series = { type: "unknown", ...neighbor, id: createId("c"), name: `Series ${number}` };
  sheet.insertColumn(column, Object.assign(series, { color: null, row_order: null }));
  assignMissingAxes(sheet, series);
}

/**
 * Move the values of `source` to `target`. Where both have a value, the row is repeated.
 * @param {Sheet} sheet
 */
export function mergeSeries(sheet, source, target) {
  for (const row of [...sheet.rows.keys()].reverse()) {
    const { cells, label } = sheet.rows[row];
    if (cells[source].value == null) continue;
    const isOccupied = cells[target].value != null;
    if (isOccupied) sheet.insertRow(row + 1, label);
    sheet.rows[isOccupied ? row + 1 : row].cells[target] = cells[source];
  }
  sheet.columns[target].row_order = null;
  sheet.deleteColumn(source);
}

/**
 * Turn a fit line, a reference line, outliers or dots into a column of the table.
 * @param {Sheet} sheet
 */
export function promoteAuxiliarySeries(sheet, index) {
  const [{ points, ...series }] = sheet.auxiliarySeries.splice(index, 1);
  const type = ["fit", "reference"].includes(series.type) ? "line" : "scatter";
  const column = sheet.columns.length;
  sheet.insertColumn(column, { ...series, type, name: series.name || series.type });
  for (const { x, y } of points.filter(hasPoint)) {
    // A category holds one point per series, and none may replace another.
    addSeries(sheet, column + 1);
    placePoint(sheet, column + 1, { x, y });
    mergeSeries(sheet, column + 1, column);
  }
}
