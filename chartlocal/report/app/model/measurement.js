// Merging a new measurement into a table, without losing what a person has changed.
/** @import { Cell } from "#app/model/types.js" */

import { placePoint } from "#app/model/points.js";
import { assignMissingAxes, setAxes } from "#app/model/recalibration.js";
import { createEmptyCell, createId, hasPoint, isTyped, Sheet } from "#app/model/sheet.js";
import { setValue } from "#app/model/typing.js";

/**
 * Return `measured` with the changes that `edited` has made to `original`. Rows and series are
 * matched by their original labels.
 * @param {Sheet} measured
 * @param {Sheet} edited
 * @param {Sheet} original
 */
export function applyEditsByLabel(measured, edited, original) {
  const target = new MergeTarget(measured, original);
  const { sheet } = target;
  target.deleteColumns(getDeletedIds(original.columns, edited.columns));
  target.deleteRows(getDeletedIds(original.rows, edited.rows));
  for (const series of getChangedItems(original.columns, edited.columns, "name")) {
    sheet.columns[target.resolveColumn(series)].name = series.name;
  }
  for (const [cell, { row, column }] of edited.iterateCells()) {
    if (cell.origin === "edited" || cell.typed_fields?.length) {
      target.copyCell(cell, edited.rows[row], edited.columns[column]);
    }
  }
  for (const row of getChangedItems(original.rows, edited.rows, "label")) {
    sheet.rows[target.resolveRow(row)].label = row.label;
  }
  if (edited.corner !== original.corner) sheet.corner = edited.corner;
  return sheet;
}

/** A copy of a measured sheet, addressed by the row and series ids of the original sheet. */
class MergeTarget {
  /**
   * @param {Sheet} measured
   * @param {Sheet} original
   */
  constructor(measured, original) {
    this.sheet = new Sheet(measured.toRecord());
    this.columnsById = matchItems(original.columns, this.sheet.columns, "name");
    this.rowsById = matchItems(original.rows, this.sheet.rows, "label");
  }

  deleteColumns(ids) {
    for (const id of ids.filter((item) => this.columnsById.has(item))) {
      this.sheet.deleteColumn(this.sheet.columns.indexOf(this.columnsById.get(id)));
    }
  }

  deleteRows(ids) {
    const deletedRows = new Set(ids.map((id) => this.rowsById.get(id)));
    this.sheet.rows = this.sheet.rows.filter((row) => !deletedRows.has(row));
  }

  /** Return the index of a series, which is added if it has no match. */
  resolveColumn({ id, name, type }) {
    const { sheet } = this;
    if (!this.columnsById.has(id)) {
      sheet.insertColumn(sheet.columns.length, { id: createId("c"), name, type });
      assignMissingAxes(sheet, sheet.columns.at(-1));
      this.columnsById.set(id, sheet.columns.at(-1));
    }
    return sheet.columns.indexOf(this.columnsById.get(id));
  }

  /** Return the index of a row, which is added if it has no match. */
  resolveRow({ id, label }) {
    const { sheet } = this;
    if (!sheet.rows.includes(this.rowsById.get(id))) {
      sheet.insertRow(sheet.rows.length, label);
      this.rowsById.set(id, sheet.rows.at(-1));
    }
    return sheet.rows.indexOf(this.rowsById.get(id));
  }

  /** A placed point is placed again at its pixel. A typed value goes to its row. */
  copyCell(cell, row, series) {
    const [{ sheet }, column] = [this, this.resolveColumn(series)];
    const isPlaced = cell.origin === "edited" && hasPoint(cell) && !isTyped(cell, "value");
    let address;
    if (isPlaced && sheet.getValueAxis(sheet.columns[column])) {
      const match = this.rowsById.get(row.id);
      if (match) match.cells[column] = createEmptyCell();
      address = placePoint(sheet, column, { x: cell.x, y: cell.y });
      if (!match) this.rowsById.set(row.id, sheet.rows[address.row]);
    } else {
      address = { row: this.resolveRow(row), column };
      if (cell.origin === "edited") setValue(sheet, address, cell.value);
    }
    copyTypedFields(cell, sheet.getCell(address));
  }
}

/**
 * Take the axes and the values of `reread`, the same chart read with another number format, where
 * `sheet` still has those of `original`.
 * @param {Sheet} sheet
 * @param {Sheet} reread
 * @param {Sheet} original
 */
export function applyRereadNumbers(sheet, reread, original) {
  const getTicks = (axis) => JSON.stringify(axis?.ticks.map(({ pixel }) => pixel));
  const isExtracted = ({ id }) => getTicks(sheet.getAxis(id)) === getTicks(original.getAxis(id));
  const isChanged = (axis) => JSON.stringify(axis) !== JSON.stringify(sheet.getAxis(axis.id));
  const hasManualAxes = !sheet.axes.every(isExtracted);
  setAxes(sheet, reread.axes.filter(isExtracted).filter(isChanged));
  if (hasManualAxes) return;
  const getKey = (cell, { row, column }, source) =>
    hasPoint(cell) ? `${cell.x} ${cell.y}` : `${source.rows[row].id} ${source.columns[column].id}`;
  const rereadCells = new Map(
    reread.iterateCells().map(([cell, address]) => [getKey(cell, address, reread), cell]),
  );
  for (const [cell, address] of sheet.iterateCells()) {
    const match = rereadCells.get(getKey(cell, address, sheet));
    if (!match || cell.origin === "edited" || cell.value == null) continue;
    const replacement = { ...match, x_value: cell.x_value };
    copyTypedFields(cell, replacement);
    Object.assign(cell, replacement);
  }
}

/**
 * @param {Cell} source
 * @param {Cell} target
 */
function copyTypedFields(source, target) {
  for (const field of Object.keys(source).filter((name) => isTyped(source, name))) {
    target[field] = source[field];
  }
  target.typed_fields = [...new Set([source, target].flatMap((cell) => cell.typed_fields ?? []))];
}

/** Map the id of each of `items` to the candidate with its label, or else with its index. */
function matchItems(items, candidates, labelKey) {
  const candidatesByLabel = Map.groupBy(candidates, (candidate) => candidate[labelKey]);
  const matches = items.map((item) => candidatesByLabel.get(item[labelKey])?.shift());
  const canMatchByIndex = (index) =>
    items.length === candidates.length && !matches.includes(candidates[index]);
  const pairs = items.map(({ id }, index) => [
    id,
    matches[index] ?? (canMatchByIndex(index) ? candidates[index] : null),
  ]);
  return new Map(/** @type {[string, any][]} */ (pairs.filter(([, match]) => match)));
}

function getDeletedIds(originalItems, items) {
  const ids = new Set(items.map(({ id }) => id));
  return originalItems.map(({ id }) => id).filter((id) => !ids.has(id));
}

/** Return the items that were added or renamed. */
function getChangedItems(originalItems, items, labelKey) {
  const labels = new Map(originalItems.map((item) => [item.id, item[labelKey]]));
  return items.filter((item) => labels.get(item.id) !== item[labelKey]);
}
