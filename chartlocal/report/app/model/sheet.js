// A chart's editable table. Only its structure is changed here.
/** @import { Cell, CellAddress, Row, Series, TableRecord } from "#app/model/types.js" */

import { isContinuous } from "#app/model/axis.js";
import { formatNumber } from "#app/model/numbers.js";

export const VALUE_INTERVAL_FIELDS = ["low", "q1", "q3", "high"];
export const X_INTERVAL_FIELDS = ["x_start", "x_end"];
/** Their marks belong to a row as a whole, and may be drawn beside its x. */
export const TYPES_WITH_FIXED_X = ["bar", "box", "histogram"];
/** The position of their marks does not give their values. */
const TYPES_WITHOUT_VALUE_AXIS = ["pie", "heatmap"];
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#888888"];

/** @returns {Cell} */
export function createEmptyCell() {
  return { value: null };
}

export function createId(prefix) {
  return `${prefix}-${crypto.randomUUID().slice(0, 8)}`;
}

/** @param {Cell | undefined} cell */
export function hasPoint(cell) {
  return cell?.value != null && cell.x != null && cell.y != null;
}

/** @param {Cell} cell */
export function isTyped(cell, field) {
  return cell.typed_fields?.includes(field) ?? false;
}

export class Sheet {
  /** @param {TableRecord} record */
  constructor(record) {
    const { cells, series, ...table } = structuredClone(record);
    const cellsById = new Map(cells.map((cell) => [`${cell.row_id} ${cell.column_id}`, cell]));
    this.corner = table.corner;
    this.axes = table.axes;
    this.calibration = table.calibration;
    this.completeness = table.completeness;
    /** @type {Series[]} */
    this.columns = table.column_ids.map((id) => series.find((item) => item.id === id));
    /** Fit lines, outliers and the like, which have no column. */
    this.auxiliarySeries = series.filter((item) => !table.column_ids.includes(item.id));
    /** @type {Row[]} */
    this.rows = table.row_ids.map((id, index) => ({
      id,
      label: table.rows[index],
      cells: table.column_ids.map((columnId) => cellsById.get(`${id} ${columnId}`)),
    }));
  }

  /** @returns {TableRecord} */
  toRecord() {
    return structuredClone({
      corner: this.corner,
      rows: this.rows.map((row) => row.label),
      row_ids: this.rows.map((row) => row.id),
      columns: this.columns.map((series) => series.name),
      column_ids: this.columns.map((series) => series.id),
      cells: this.rows.flatMap(({ id, cells }) =>
        cells.map((cell, index) => ({ ...cell, row_id: id, column_id: this.columns[index].id })),
      ),
      axes: this.axes,
      series: [...this.columns, ...this.auxiliarySeries],
      calibration: this.calibration,
      completeness: this.completeness,
    });
  }

  /**
   * @param {CellAddress | null} address
   * @returns {Cell | undefined}
   */
  getCell(address) {
    return address ? this.rows[address.row]?.cells[address.column] : undefined;
  }

  /** @returns {Generator<[Cell, CellAddress]>} */
  *iterateCells() {
    for (const [row, { cells }] of this.rows.entries()) {
      for (const [column, cell] of cells.entries()) yield [cell, { row, column }];
    }
  }

  get hasPoints() {
    return this.rows.some((row) => row.cells.some(hasPoint));
  }

  /** @param {CellAddress} address */
  getText({ row, column }) {
    if (row < 0) return column < 0 ? this.corner : this.columns[column].name;
    return column < 0 ? this.rows[row].label : formatNumber(this.rows[row].cells[column].value);
  }

  getColor(column) {
    return this.columns[column].color ?? PALETTE[column % PALETTE.length];
  }

  getAxis(id) {
    return this.axes.find((axis) => axis.id === id);
  }

  /**
   * Return the axis that converts the pixels of `series` to values, if it has one.
   * @param {Series | undefined} series
   */
  getValueAxis(series) {
    const axis = this.getAxis(series?.value_axis_id);
    return isContinuous(axis) && !TYPES_WITHOUT_VALUE_AXIS.includes(series.type) ? axis : undefined;
  }

  /**
   * Return the x axis of `series` if it has numbers or dates.
   * @param {Series | undefined} series
   */
  getXAxis(series) {
    const axis = this.getAxis(series?.x_axis_id);
    return isContinuous(axis) ? axis : undefined;
  }

  insertRow(index, label = "") {
    const cells = this.columns.map(createEmptyCell);
    this.rows.splice(index, 0, { id: createId("r"), label, cells });
  }

  deleteRow(index) {
    this.rows.splice(index, 1);
  }

  /** @param {Series} series */
  insertColumn(index, series) {
    this.columns.splice(index, 0, series);
    for (const row of this.rows) row.cells.splice(index, 0, createEmptyCell());
  }

  /** Delete the series, and the rows that only held its own x positions. */
  deleteColumn(index) {
    this.columns.splice(index, 1);
    this.rows = this.rows.filter((row) => {
      const [cell] = row.cells.splice(index, 1);
      return cell.x_value == null || row.cells.some((other) => other.value != null);
    });
  }
}
