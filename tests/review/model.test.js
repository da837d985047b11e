// The page's table model, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { toPixel, toValue } from "#app/model/axis.js";
import { formatDelimited, parseTabSeparated } from "#app/model/delimited.js";
import { applyEditsByLabel } from "#app/model/measurement.js";
import { formatDate, InputError, parseDate, parseNumber } from "#app/model/numbers.js";
import { movePoint, placePoint } from "#app/model/points.js";
import { setAxes } from "#app/model/recalibration.js";
import { addSeries } from "#app/model/series.js";
import { Sheet } from "#app/model/sheet.js";
import { pasteBlock, setText } from "#app/model/typing.js";

const CORNER = { row: -1, column: -1 };

/** The axis spans 400 pixels, and grows upward or to the right. */
function createAxis(along, start, end, scale = "linear") {
  const pixels = along === "y" ? [400, 0] : [0, 400];
  const ticks = [start, end].map((value, index) => ({ value, pixel: pixels[index] }));
  return { id: along, along, scale, ticks };
}

function createSheet(block, axes = []) {
  const lists = { rows: [], row_ids: [], columns: [], column_ids: [], cells: [], series: [] };
  const sheet = new Sheet({ corner: "", axes, ...lists });
  pasteBlock(sheet, CORNER, block);
  return sheet;
}

function getTexts(sheet) {
  return parseTabSeparated(formatDelimited(sheet, "\t"));
}

function createRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

test("numbers are read as people type them", () => {
  const expected = {
    "200,000": 200_000,
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "1 234,5": 1234.5,
    "1'234": 1234,
    "12,34,567": 1_234_567,
    "0,125": 0.125,
    "1,5": 1.5,
    1.234: 1.234,
    "−$3": -3,
    "45 %": 45,
    "2.5e-3": 0.0025,
    " ": null,
  };
  for (const [text, value] of Object.entries(expected)) {
    assert.equal(parseNumber(text, { locale: "en" }), value, text);
  }
});

test("text that is not one finite number is refused", () => {
  for (const text of ["abc", "1,2,3", "1 2", "-", "e5", "1e999", "0x10", "1.2.3", "5-7"]) {
    assert.throws(() => parseNumber(text, { locale: "en" }), InputError, text);
  }
});

test("with a decimal comma, a point before three digits is ambiguous", () => {
  assert.equal(parseNumber("1,200", { locale: "de" }), 1.2);
  assert.throws(() => parseNumber("1.200", { locale: "de" }), /ambiguous/);
});

test("dates use Python's ordinals, and must exist", () => {
  assert.equal(parseDate("15 March 2020"), 737_499);
  assert.equal(formatDate(parseDate("2020-3")), "2020-03-01");
  assert.equal(parseDate("2021-02-29"), null);
});

test("pixels and values convert back and forth on a broken and on a log axis", () => {
  const broken = createAxis("y", 0, 1000);
  broken.ticks.splice(1, 0, { value: 10, pixel: 200 }, { value: 900, pixel: 180 });
  const random = createRandom(1);
  assert.equal(toValue(broken, 300), 5);
  for (const axis of [broken, createAxis("x", 0.01, 100, "log")]) {
    for (let count = 0; count < 100; count += 1) {
      const pixel = 500 * random() - 50;
      assert.ok(Math.abs(toPixel(axis, toValue(axis, pixel)) - pixel) < 1e-6);
    }
  }
});

test("copied text pastes back unchanged", () => {
  const block = [
    ["=corner", 'a "b"\tc'],
    ["two\nlines", "-1.5"],
    ["+1 more", ""],
  ];
  assert.deepEqual(getTexts(createSheet(block)), block);
});

test("after random placing, moving and recalibrating, each point matches its pixel", () => {
  const random = createRandom(2);
  const sheet = createSheet([["", "A", "B"]], [createAxis("y", 0, 100), createAxis("x", 0, 20)]);
  for (let step = 0; step < 60; step += 1) {
    const createPosition = () => ({ x: 400 * random(), y: 400 * random() });
    const address = placePoint(sheet, step % 2, createPosition());
    if (step % 3 === 0) movePoint(sheet, address, createPosition());
    if (step % 7 === 0) setAxes(sheet, [createAxis("y", -step, 500), createAxis("x", step, 900)]);
  }
  const points = [...sheet.iterateCells()].filter(([cell]) => cell.value != null);
  assert.equal(points.length, 60);
  for (const [cell, { row }] of points) {
    assert.ok(Math.abs(toPixel(sheet.getAxis("y"), cell.value) - cell.y) <= 0.5);
    assert.ok(Math.abs(toPixel(sheet.getAxis("x"), cell.x_value) - cell.x) <= 2.5);
    assert.equal(sheet.rows[row].label, String(cell.x_value));
  }
  const xValues = sheet.rows.map(({ label }) => Number(label));
  assert.deepEqual(
    xValues,
    xValues.toSorted((first, second) => first - second),
  );
});

test("without a stored x axis, a new point gets its x from the row labels", () => {
  const sheet = createSheet(
    [
      ["", "A"],
      ["10", "1"],
      ["20", "2"],
      ["30", "3"],
    ],
    [createAxis("y", 0, 100)],
  );
  sheet.columns[0].type = "line";
  for (const [cell, { row }] of sheet.iterateCells()) Object.assign(cell, { x: 100 * row, y: 0 });
  addSeries(sheet, 1);
  const cell = sheet.getCell(placePoint(sheet, 1, { x: 130, y: 200 }));
  assert.deepEqual([cell.x_value, cell.value, sheet.rows[2].label], [23, 50, "23"]);
});

test("without a stored x axis, a dragged point gets its date from the other rows", () => {
  const dates = ["2020-01-01", "2020-01-11", "2020-01-21"];
  const sheet = createSheet(
    [["", "A"], ...dates.map((date) => [date, "1"])],
    [createAxis("y", 0, 100)],
  );
  sheet.columns[0].type = "line";
  for (const [cell, { row }] of sheet.iterateCells())
    Object.assign(cell, { x: 100 * row, y: 0, x_value: dates[row] });
  const address = movePoint(sheet, { row: 1, column: 0 }, { x: 130, y: 200 });
  assert.equal(sheet.getCell(address).x_value, "2020-01-14");
});

test("successive points fill the rows that have no position", () => {
  const sheet = createSheet(
    [
      ["", "A"],
      ["One", "1"],
      ["Two", "2"],
    ],
    [createAxis("y", 0, 100)],
  );
  const { row } = placePoint(sheet, 0, { x: 50, y: 200 }, 0);
  placePoint(sheet, 0, { x: 150, y: 100 }, row);
  assert.deepEqual(getTexts(sheet).slice(1), [
    ["One", "50"],
    ["Two", "75"],
  ]);
});

test("a first x axis labels the rows, except those with a typed label", () => {
  const sheet = createSheet([["", "A"]], [createAxis("y", 0, 100)]);
  for (const x of [100, 300]) placePoint(sheet, 0, { x, y: 200 });
  setText(sheet, { row: 0, column: -1 }, "Baseline");
  setAxes(sheet, [createAxis("x", 0, 20)]);
  assert.deepEqual(
    sheet.rows.map(({ label }) => label),
    ["Baseline", "15"],
  );
});

test("a grouped bar on a numeric axis joins the row of its group", () => {
  const axes = [createAxis("y", 0, 100), createAxis("x", 2000, 2004)];
  const sheet = createSheet(
    [
      ["", "A"],
      ["2001", "1"],
      ["2002", "2"],
    ],
    axes,
  );
  sheet.columns[0].type = "bar";
  addSeries(sheet, 1);
  assert.equal(sheet.getCell(placePoint(sheet, 1, { x: 220, y: 200 })).x_value, 2002);
  setAxes(sheet, [createAxis("x", 2010, 2014)]);
  assert.deepEqual(getTexts(sheet)[2], ["2012", "2", "50"]);
});

test("a new axis converts stacked layers and intervals, but no typed field", () => {
  const sheet = createSheet([["", "Lower"]], [createAxis("y", 0, 100)]);
  sheet.columns[0].stacked = true;
  addSeries(sheet, 1);
  const lower = sheet.getCell(placePoint(sheet, 0, { x: 50, y: 320 }));
  const upper = sheet.getCell(placePoint(sheet, 1, { x: 50, y: 200 }));
  Object.assign(lower, { low: 15, high: 25, typed_fields: ["high"] });
  setAxes(sheet, [createAxis("y", 0, 1000)]);
  assert.deepEqual([lower.value, lower.low, lower.high, upper.value], [200, 150, 25, 300]);
});

test("a new measurement keeps typed values, names, additions and deletions", () => {
  const createExtractedSheet = (values) => {
    const sheet = createSheet([["", "Old"], ...values.map((value, row) => ["ABC"[row], value])]);
    for (const [cell] of sheet.iterateCells())
      Object.assign(cell, { origin: "read", typed_fields: [] });
    return sheet;
  };
  const original = createExtractedSheet(["1", "2", "3"]);
  const edited = new Sheet(original.toRecord());
  edited.deleteRow(1);
  pasteBlock(edited, { row: -1, column: 0 }, [
    ["New", "Added"],
    ["99", "7"],
  ]);
  setText(edited, { row: 1, column: -1 }, "Renamed");
  const merged = applyEditsByLabel(createExtractedSheet(["10", "20", "30"]), edited, original);
  assert.deepEqual(getTexts(merged), [
    ["", "New", "Added"],
    ["A", "99", "7"],
    ["Renamed", "30", ""],
  ]);
});
