// The table drawn over the image: points, lines, steps, error bars and boxes.
/** @import { Cell, Series, Sheet } from "#app/model/types.js" */
/** @import { Session } from "#app/state/session.js" */

import { IS_EDITABLE } from "#app/backend.js";
import { createSvg, getElement, setChildren } from "#app/dom.js";
import { toPixel } from "#app/model/axis.js";
import { getFieldAxis } from "#app/model/points.js";
import { hasPoint, VALUE_INTERVAL_FIELDS, X_INTERVAL_FIELDS } from "#app/model/sheet.js";
import { getCellClass } from "#app/state/chart.js";

/** With more points than this, they are drawn smaller. */
const MAX_LARGE_POINT_COUNT = 60;
const LINE_TYPES = ["line", "area", "step", "fit", "reference"];
/** Half the length of an interval's end cap, as a fraction of the image's longer side. */
const CAP_FRACTION = 0.008;

/** Return the address of the point or interval handle that `element` shows, if it is one. */
export function getPointAddress({ dataset }) {
  return dataset.row ? { row: Number(dataset.row), column: Number(dataset.column) } : null;
}

export class Overlay {
  #points = getElement("points");

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.on(["change", "preview"], () => this.#render());
    session.on(["select", "preview"], () => this.#renderSelection());
    session.on(["highlight"], () => this.#markPoint("highlighted", session.highlight));
    this.#points.addEventListener("mouseover", ({ target }) => {
      session.setHighlight(getPointAddress(target));
    });
    this.#points.addEventListener("mouseout", () => session.setHighlight(null));
  }

  #render() {
    const { sheet, chart } = this.session;
    const capPx = CAP_FRACTION * Math.max(...(chart.view.image_size ?? [0]));
    const points = [...sheet.iterateCells()]
      .filter(([cell]) => hasPoint(cell))
      .map(([cell, address]) => createCircle(`point ${getCellClass(cell)}`, cell, address));
    const paths = sheet.columns.flatMap((series, column) =>
      createPaths(sheet, series, getOrderedCells(sheet, column), capPx),
    );
    const auxiliaryMarks = sheet.auxiliarySeries.flatMap((series) => {
      const cells = series.points.filter(hasPoint);
      if (LINE_TYPES.includes(series.type)) return createPaths(sheet, series, cells, capPx);
      return cells.map(({ x, y }) => createSvg("circle", { class: "auxiliary", cx: x, cy: y }));
    });
    getElement("canvas").classList.toggle("dense", points.length > MAX_LARGE_POINT_COUNT);
    setChildren(getElement("paths"), [...paths, ...auxiliaryMarks]);
    setChildren(this.#points, points);
  }

  #renderSelection() {
    const { sheet, preview, selection } = this.session;
    const address = preview?.selection ?? selection;
    const cell = sheet.getCell(address);
    this.#markPoint("selected", address);
    const hasHandles = IS_EDITABLE && hasPoint(cell);
    const ends = hasHandles ? getIntervalEnds(sheet, sheet.columns[address.column], cell) : [];
    const handles = ends.map((end) => createCircle("handle", end, address, end.field));
    getElement("handles").replaceChildren(...handles);
  }

  /** A header marks all points of its series. */
  #markPoint(className, address) {
    for (const point of this.#points.querySelectorAll(`.${className}`)) {
      point.classList.remove(className);
    }
    if (!address) return;
    const rowSelector = address.row < 0 ? "" : `[data-row="${address.row}"]`;
    for (const point of this.#points.querySelectorAll(
      `${rowSelector}[data-column="${address.column}"]`,
    )) {
      point.classList.add(className);
    }
  }
}

function createCircle(className, position, { row, column }, field) {
  const data = { "data-row": row, "data-column": column, "data-field": field };
  return createSvg("circle", { class: className, cx: position.x, cy: position.y, ...data });
}

/** @param {Sheet} sheet */
function getOrderedCells(sheet, column) {
  const ranks = new Map(sheet.columns[column].row_order?.map((id, rank) => [id, rank]));
  const getRank = (row) => ranks.get(row.id) ?? ranks.size;
  return sheet.rows
    .toSorted((first, second) => getRank(first) - getRank(second))
    .map(({ cells }) => cells[column])
    .filter(hasPoint);
}

/**
 * Return the position of each interval end of `cell`, with its field and its axis' direction.
 * @param {Sheet} sheet
 * @param {Series} series
 * @param {Cell} cell
 */
function getIntervalEnds(sheet, series, cell) {
  return [...VALUE_INTERVAL_FIELDS, ...X_INTERVAL_FIELDS].flatMap((field) => {
    const axis = cell[field] != null && getFieldAxis(sheet, series, field);
    const pixel = axis ? toPixel(axis, cell[field]) : NaN;
    if (!Number.isFinite(pixel)) return [];
    return [{ x: cell.x, y: cell.y, [axis.along]: pixel, field, along: axis.along }];
  });
}

function createPaths(sheet, series, cells, capPx) {
  const intervals = cells.flatMap((cell) =>
    getIntervalEnds(sheet, series, cell).map(({ x, y, field, along }) => {
      const half = field.startsWith("q") ? 2 * capPx : capPx;
      const cap = along === "y" ? `m${-half} 0h${2 * half}` : `m0 ${-half}v${2 * half}`;
      return `M${cell.x} ${cell.y}L${x} ${y}${cap}`;
    }),
  );
  const segments = (LINE_TYPES.includes(series.type) ? cells : []).map(({ x, y }, index) => {
    if (index === 0) return `M${x} ${y}`;
    return series.type === "step" ? `H${x}V${y}` : `L${x} ${y}`;
  });
  return Object.entries({ interval: intervals, [`curve ${series.type}`]: segments })
    .filter(([, commands]) => commands.length)
    .map(([className, commands]) => createSvg("path", { class: className, d: commands.join("") }));
}
