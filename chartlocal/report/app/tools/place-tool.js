// The placing mode: each click adds a point to one series.
/** @import { SnapTarget } from "#app/model/snapping.js" */
/** @import { Session } from "#app/state/session.js" */
/** @import { Canvas } from "#app/views/canvas.js" */

import { createSvg, getElement, setChildren } from "#app/dom.js";
import { InputError } from "#app/model/numbers.js";
import { placePoint } from "#app/model/points.js";
import { hasPoint } from "#app/model/sheet.js";
import { findSimilarMarks, findSnapTarget } from "#app/model/snapping.js";

const SNAP_RADIUS_SCREEN_PX = 9;

export class PlaceTool {
  #seriesId = null;
  /** The last click, whose mark gives the style of the offered marks. */
  #lastClick = null;
  /** @type {SnapTarget[]} */
  #similarMarks = [];

  /**
   * @param {Session} session
   * @param {Canvas} canvas
   */
  constructor(session, canvas) {
    this.session = session;
    this.canvas = canvas;
    session.on(["mode", "change", "marks"], () => this.#render());
    session.on(["select"], () => {
      const series = session.sheet.columns[session.selection?.column];
      if (session.mode === "place" && session.sheet.getValueAxis(series)) this.#setSeries(series);
    });
  }

  get hasSimilarMarks() {
    return this.#similarMarks.length > 0;
  }

  /** Start placing points in the selected series, or else in the last one. */
  start() {
    const { sheet, selection } = this.session;
    const series = sheet.columns[selection?.column] ?? sheet.columns.at(-1);
    if (!sheet.getValueAxis(series)) {
      throw new InputError("Points need a value axis. Click Set axes first.");
    }
    this.#seriesId = series.id;
    this.#lastClick = null;
    this.session.setMode("place");
    this.session.detectMarks();
  }

  /** @returns {SnapTarget} */
  snap(event, position) {
    return (!event.altKey && this.#findTarget(position)) || position;
  }

  click(event, position) {
    const [{ session }, column] = [this, this.#column];
    const target = this.snap(event, position);
    const selectedRow = session.selection?.row;
    this.#lastClick = event.altKey ? null : position;
    getElement("grid").focus();
    session.edit((sheet) => {
      adoptStyle(sheet, column, target);
      return placePoint(sheet, column, { x: target.x, y: target.y }, selectedRow);
    });
    this.#render();
  }

  addSimilarMarks() {
    const [column, marks] = [this.#column, this.#similarMarks];
    this.#lastClick = null;
    this.session.edit((sheet) => {
      for (const { x, y } of marks) placePoint(sheet, column, { x, y });
      return { row: -1, column };
    });
    this.session.setMode("select");
  }

  get #column() {
    return this.session.sheet.columns.findIndex(({ id }) => id === this.#seriesId);
  }

  #setSeries({ id }) {
    if (id === this.#seriesId) return;
    [this.#seriesId, this.#lastClick] = [id, null];
    this.#render();
  }

  #findTarget(position) {
    const { marks, sheet } = this.session;
    const radius = SNAP_RADIUS_SCREEN_PX * this.canvas.screenPixel;
    return marks && findSnapTarget(marks, sheet, this.#column, position, radius);
  }

  #render() {
    const { marks, sheet, mode } = this.session;
    const series = sheet.columns[this.#column];
    if (mode === "place" && !sheet.getValueAxis(series)) return this.session.setMode("select");
    const target = mode === "place" && this.#lastClick && this.#findTarget(this.#lastClick);
    this.#similarMarks = target ? findSimilarMarks(marks, sheet, this.#column, target) : [];
    const createCircle = ({ x, y }) => createSvg("circle", { class: "offered", cx: x, cy: y });
    setChildren(getElement("offered-marks"), this.#similarMarks.map(createCircle));
    getElement("place").ariaPressed = mode === "place";
    getElement("place-bar").hidden = mode !== "place";
    getElement("place-bar").ariaBusy = !marks;
    getElement("place-series").textContent = series?.name ?? "";
    getElement("add-similar").hidden = !this.hasSimilarMarks;
    getElement("add-similar").textContent = `Add ${this.#similarMarks.length} of the same style`;
  }
}

/**
 * A series takes the color and the type of its first mark.
 * @param {SnapTarget} target
 */
function adoptStyle(sheet, column, target) {
  const { color, type } = target;
  const series = sheet.columns[column];
  if (!type || sheet.rows.some(({ cells }) => hasPoint(cells[column]))) return;
  const compatibleTypes = {
    scatter: ["scatter", "line", "step"],
    line: ["line", "step", "area"],
    bar: ["bar", "histogram", "box"],
  }[type];
  series.color = color;
  if (!compatibleTypes.includes(series.type)) Object.assign(series, { type, stacked: false });
}
