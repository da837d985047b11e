// The default pointer mode: selecting and dragging points and interval ends.
/** @import { Session } from "#app/state/session.js" */
/** @import { Canvas, Drag } from "#app/views/canvas.js" */

import { IS_EDITABLE } from "#app/backend.js";
import { getElement } from "#app/dom.js";
import { canMoveAlongX, moveIntervalEnd, movePoint, placePoint } from "#app/model/points.js";
import { getRowDirection } from "#app/model/rows.js";
import { hasPoint } from "#app/model/sheet.js";
import { getPointAddress } from "#app/views/overlay.js";

/** A drag changes x only beyond this distance, so that correcting a value keeps its row. */
const X_LOCK_SCREEN_PX = 10;

export class SelectTool {
  /**
   * @param {Session} session
   * @param {Canvas} canvas
   */
  constructor(session, canvas) {
    this.session = session;
    this.canvas = canvas;
    canvas.onDoubleClick((position) => this.#placeSelectedCell(position));
  }

  /** @returns {Drag | undefined} */
  startDrag({ target }, start) {
    const { session } = this;
    const address = getPointAddress(target);
    getElement("grid").focus();
    if (!address) return undefined;
    session.select(address);
    if (!this.#isMovable(address)) return undefined;
    const origin = { x: Number(target.getAttribute("cx")), y: Number(target.getAttribute("cy")) };
    const [{ field }, along] = [target.dataset, getRowDirection(session.sheet, address.column)];
    let [apply, isXLocked] = [null, !field];
    return {
      move: (pointer) => {
        const position = { x: origin.x + pointer.x - start.x, y: origin.y + pointer.y - start.y };
        const offset = Math.abs(position[along] - origin[along]) / this.canvas.screenPixel;
        isXLocked &&= offset < X_LOCK_SCREEN_PX || !canMoveAlongX(session.sheet, address.column);
        if (isXLocked) position[along] = origin[along];
        apply = (sheet) =>
          field
            ? moveIntervalEnd(sheet, address, field, position)
            : movePoint(sheet, address, position);
        session.showPreview(apply);
        return position;
      },
      end: (isCancelled) => {
        const isCurrent = session.preview != null;
        session.clearPreview();
        if (isCurrent && !isCancelled) session.edit(apply);
      },
    };
  }

  /** Move the selected point by one pixel. A point with a fixed x moves along its value axis. */
  nudge(dx, dy) {
    const { sheet, selection } = this.session;
    const cell = sheet.getCell(selection);
    if (!hasPoint(cell) || !this.#isMovable(selection)) return;
    const position = canMoveAlongX(sheet, selection.column)
      ? { x: cell.x + dx, y: cell.y + dy }
      : { x: cell.x + dx - dy, y: cell.y + dy - dx };
    this.session.edit((copy) => movePoint(copy, selection, position));
  }

  #placeSelectedCell(position) {
    const { sheet, selection, mode } = this.session;
    const cell = sheet?.getCell(selection);
    if (mode !== "select" || !cell || hasPoint(cell) || !this.#isMovable(selection)) return;
    this.session.edit((copy) => placePoint(copy, selection.column, position, selection.row));
  }

  #isMovable({ column }) {
    const { sheet } = this.session;
    return IS_EDITABLE && Boolean(sheet.getValueAxis(sheet.columns[column]));
  }
}
