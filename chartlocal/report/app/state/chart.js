// A loaded chart, with its edit history.
/** @import { Cell, ChartView } from "#app/model/types.js" */

import { Sheet } from "#app/model/sheet.js";

const LOW_CONFIDENCE_THRESHOLD = 0.8;

/** @param {Cell} cell */
export function hasLowConfidence(cell) {
  return cell.value != null && (cell.confidence ?? 1) < LOW_CONFIDENCE_THRESHOLD;
}

/**
 * Return the CSS class of a cell and of its point.
 * @param {Cell} cell
 */
export function getCellClass(cell) {
  if (cell.origin === "edited") return "edited";
  return hasLowConfidence(cell) ? "uncertain" : "";
}

export class Chart {
  undoStack = [];
  redoStack = [];
  /** Incremented by each change. */
  version = 0;

  /** @param {ChartView} view */
  constructor(view) {
    /** The chart as the server last stored it. */
    this.view = view;
    this.sheet = new Sheet(view.sheet);
    this.isAccepted = view.reviewed === "accepted";
  }

  /** Return a copy of the table as it was extracted. */
  getExtractedSheet() {
    return new Sheet(this.view.machine ?? this.view.sheet);
  }

  /** @param {Sheet} sheet */
  commit(sheet, isAccepted) {
    this.undoStack.push({ sheet: this.sheet, isAccepted: this.isAccepted });
    this.redoStack = [];
    Object.assign(this, { sheet, isAccepted, version: this.version + 1 });
  }

  undo() {
    this.#restoreSnapshot(this.undoStack, this.redoStack);
  }

  redo() {
    this.#restoreSnapshot(this.redoStack, this.undoStack);
  }

  /** Return the address of the cell with the lowest confidence, or else of the corner. */
  findLeastConfidentCell() {
    let [result, minConfidence] = [{ row: -1, column: -1 }, Infinity];
    for (const [cell, address] of this.sheet.iterateCells()) {
      const confidence = cell.confidence ?? 1;
      if (confidence < minConfidence) [result, minConfidence] = [address, confidence];
    }
    return result;
  }

  #restoreSnapshot(source, destination) {
    destination.push({ sheet: this.sheet, isAccepted: this.isAccepted });
    Object.assign(this, source.pop(), { version: this.version + 1 });
  }
}
