// The table as a plot, to compare with the image by eye where there are no points to overlay.
/** @import { Sheet } from "#app/model/types.js" */
/** @import { Session } from "#app/state/session.js" */

import { createSvg, getElement } from "#app/dom.js";

const AREA = { left: 56, right: 470, top: 10, bottom: 190 };
const MAX_BAR_COUNT = 40;
const MAX_LABEL_COUNT = 8;
const GRID_LINE_COUNT = 5;
const CHARACTER_WIDTH_PX = 6.5;
const BAR_GROUP_FRACTION = 0.8;

export class TablePlot {
  /** @param {Session} session */
  constructor(session) {
    session.on(["change"], () => renderPlot(session.sheet));
  }
}

/** @param {Sheet} sheet */
function renderPlot(sheet) {
  const element = getElement("table-plot");
  const values = [...sheet.iterateCells()].flatMap(([cell]) => cell.value ?? []);
  if (element.toggleAttribute("hidden", !values.length || sheet.hasPoints)) return;
  const min = values.reduce((first, second) => Math.min(first, second), 0);
  const max = values.reduce((first, second) => Math.max(first, second), 0);
  const pitch = (AREA.right - AREA.left) / sheet.rows.length;
  const scale = {
    pitch,
    toX: (row) => AREA.left + (row + 0.5) * pitch,
    toY: (value) => AREA.bottom - ((value - min) / (max - min || 1)) * (AREA.bottom - AREA.top),
  };
  const createMarks = values.length > MAX_BAR_COUNT ? createLine : createBars;
  const marks = sheet.columns.flatMap((_, column) => {
    const points = sheet.rows
      .map(({ cells }, row) => ({ row, value: cells[column].value }))
      .filter(({ value }) => value != null);
    return createMarks(sheet, column, points, scale);
  });
  element.replaceChildren(
    ...createGridLines(min, max, scale),
    ...marks,
    ...createLabels(sheet, scale),
  );
}

function createLine(sheet, column, points, { toX, toY }) {
  const vertices = points.map(({ row, value }) => [toX(row), toY(value)]).join(" ");
  return [createSvg("polyline", { points: vertices, stroke: sheet.getColor(column) })];
}

function createBars(sheet, column, points, { pitch, toX, toY }) {
  const width = (BAR_GROUP_FRACTION * pitch) / sheet.columns.length;
  return points.map(({ row, value }) =>
    createSvg("rect", {
      x: toX(row) - (BAR_GROUP_FRACTION * pitch) / 2 + column * width,
      y: Math.min(toY(value), toY(0)),
      width,
      height: Math.abs(toY(value) - toY(0)),
      fill: sheet.getColor(column),
    }),
  );
}

function createLabels(sheet, { pitch, toX }) {
  const stride = Math.ceil(sheet.rows.length / MAX_LABEL_COUNT);
  const maxLength = Math.floor((stride * pitch) / CHARACTER_WIDTH_PX);
  return sheet.rows.flatMap(({ label }, row) => {
    const attributes = { x: toX(row), y: AREA.bottom + 15, "text-anchor": "middle" };
    return row % stride ? [] : [createSvg("text", attributes, label.slice(0, maxLength))];
  });
}

function createGridLines(min, max, { toY }) {
  const minStep = (max - min || 1) / GRID_LINE_COUNT;
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= minStep);
  const format = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  const elements = [];
  for (let value = Math.ceil(min / step) * step + 0; value <= max; value += step) {
    const y = toY(value);
    elements.push(
      createSvg("line", { x1: AREA.left, x2: AREA.right, y1: y, y2: y }),
      createSvg("text", { x: AREA.left - 6, y: y + 4, "text-anchor": "end" }, format.format(value)),
    );
  }
  return elements;
}
