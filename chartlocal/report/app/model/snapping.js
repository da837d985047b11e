// Snapping to detected marks, and finding the other marks of a style.
/** @import { DetectedMarks, Position, Sheet } from "#app/model/types.js" */
/** @typedef {Position & { style?: number, color?: string, type?: string }} SnapTarget */

import { toPixel } from "#app/model/axis.js";
import { getCategoryTicks, getRowDirection, getRowPixels } from "#app/model/rows.js";
import { hasPoint } from "#app/model/sheet.js";

/** A mark this near to a point of the table is already digitized. */
const SAME_MARK_DISTANCE_PX = 2;

/**
 * Return the mark within `radius` of `position`. A marker goes before a bar's end or a curve.
 * @param {DetectedMarks} marks
 * @param {Sheet} sheet
 * @param {Position} position
 * @returns {SnapTarget | undefined}
 */
export function findSnapTarget(marks, sheet, column, position, radius) {
  const axis = sheet.getValueAxis(sheet.columns[column]);
  const along = getRowDirection(sheet, column);
  const bar = getBarEnds(marks, axis).find(
    (end) =>
      Math.abs(end[axis.along] - position[axis.along]) <= radius &&
      Math.abs(end[along] - position[along]) <= end.halfWidth,
  );
  const curvePoints = marks.curves.flatMap(({ vertices, style, color }) =>
    vertices.slice(1).map((end, index) => {
      return { ...projectOntoSegment(position, vertices[index], end), style, color, type: "line" };
    }),
  );
  const curvePoint = findNearest(curvePoints, position, radius);
  const vertex =
    curvePoint && findNearest(sampleCurves(marks, sheet, column, curvePoint), position, radius);
  return findNearest(getMarkers(marks), position, radius) ?? bar ?? vertex ?? curvePoint;
}

/**
 * Return the marks with the type and style of `target` that the table lacks.
 * @param {DetectedMarks} marks
 * @param {Sheet} sheet
 * @param {SnapTarget} target
 * @returns {SnapTarget[]}
 */
export function findSimilarMarks(marks, sheet, column, target) {
  const candidates = {
    scatter: () => getMarkers(marks),
    bar: () => getBarEnds(marks, sheet.getValueAxis(sheet.columns[column])),
    line: () => sampleCurves(marks, sheet, column, target),
  }[target.type]();
  const styledMarks = candidates.filter(({ style }) => style === target.style);
  const isOnMark = (point) => findNearest(styledMarks, point, SAME_MARK_DISTANCE_PX);
  // Another series accounts for a mark only if it has this style; else they merely overlap.
  const points = sheet.columns.flatMap((_, index) => {
    const cells = sheet.rows.map((row) => row.cells[index]).filter(hasPoint);
    return index === column || 2 * cells.filter(isOnMark).length > cells.length ? cells : [];
  });
  return styledMarks.filter((mark) => !findNearest(points, mark, SAME_MARK_DISTANCE_PX));
}

export function findNearest(candidates, position, radius) {
  let [nearest, minDistance] = [undefined, radius];
  for (const candidate of candidates) {
    const distance = Math.hypot(candidate.x - position.x, candidate.y - position.y);
    if (distance <= minDistance) [nearest, minDistance] = [candidate, distance];
  }
  return nearest;
}

function getMarkers(marks) {
  return marks.markers.map((marker) => ({ ...marker, type: "scatter" }));
}

/** Return the middle of each rectangle's edge that is farther from the value 0. */
function getBarEnds(marks, axis) {
  const zeroPixel = toPixel(axis, 0);
  const baseline = Number.isFinite(zeroPixel) ? zeroPixel : toPixel(axis, Number.MIN_VALUE ** 0.1);
  const pickEnd = (first, second) =>
    Math.abs(first - baseline) > Math.abs(second - baseline) ? first : second;
  return marks.rectangles.map(({ box: [left, top, right, bottom], style, color }) => {
    const end =
      axis.along === "y"
        ? { x: (left + right) / 2, y: pickEnd(top, bottom), halfWidth: (right - left) / 2 }
        : { x: pickEnd(left, right), y: (top + bottom) / 2, halfWidth: (bottom - top) / 2 };
    return { ...end, style, color, type: "bar" };
  });
}

/**
 * Return the points of the curves of one style: at the table's rows if those are categories or the
 * x of other lines, and otherwise at their vertices.
 * @param {Sheet} sheet
 * @param {SnapTarget} target
 */
function sampleCurves(marks, sheet, column, target) {
  const { style, color } = target;
  const curves = marks.curves.filter((curve) => curve.style === style);
  const along = getRowDirection(sheet, column);
  const pixels = getSamplePixels(sheet, column);
  const points = pixels.length
    ? pixels.map((pixel) => curves.map((curve) => interpolate(curve, along, pixel)).find(Boolean))
    : curves.flatMap(({ vertices }) => vertices);
  return points.filter(Boolean).map(({ x, y }) => ({ x, y, style, color, type: "line" }));
}

/** @param {Sheet} sheet */
function getSamplePixels(sheet, column) {
  const rowPixels = getRowPixels(sheet, column);
  if (!sheet.getXAxis(sheet.columns[column])) {
    const tickPixels = getCategoryTicks(sheet, column).map(({ pixel }) => pixel);
    const known = rowPixels.filter(Number.isFinite);
    return known.length > Math.max(1, tickPixels.length) ? known : tickPixels;
  }
  const isOtherLine = (cell, index) =>
    index !== column && hasPoint(cell) && ["line", "area"].includes(sheet.columns[index].type);
  return rowPixels.filter((_, row) => sheet.rows[row].cells.some(isOtherLine));
}

/** A curve is extended by `SAME_MARK_DISTANCE_PX`, since tracing may stop short of its ends. */
function interpolate({ vertices }, along, pixel) {
  for (const [index, end] of vertices.slice(1).entries()) {
    const start = vertices[index];
    const fraction = (pixel - start[along]) / (end[along] - start[along]);
    if (fraction >= 0 && fraction <= 1) return blend(start, end, fraction);
  }
  const end = [vertices[0], vertices.at(-1)].find((vertex) => {
    return Math.abs(vertex[along] - pixel) <= SAME_MARK_DISTANCE_PX;
  });
  return end && { ...end, [along]: pixel };
}

function projectOntoSegment(position, start, end) {
  const [dx, dy] = [end.x - start.x, end.y - start.y];
  const product = (position.x - start.x) * dx + (position.y - start.y) * dy;
  return blend(start, end, Math.max(0, Math.min(1, product / (dx * dx + dy * dy || 1))));
}

function blend(start, end, fraction) {
  return { x: start.x + fraction * (end.x - start.x), y: start.y + fraction * (end.y - start.y) };
}
