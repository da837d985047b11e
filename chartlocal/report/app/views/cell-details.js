// The evidence of one cell, and a form for its intervals.
/** @import { Cell } from "#app/model/types.js" */
/** @import { Session } from "#app/state/session.js" */

import { IS_EDITABLE } from "#app/backend.js";
import { createHtml, getElement } from "#app/dom.js";
import { formatNumber, formatPercent, parseNumber } from "#app/model/numbers.js";
import { addErrorBar, setField } from "#app/model/points.js";
import { hasPoint, VALUE_INTERVAL_FIELDS, X_INTERVAL_FIELDS } from "#app/model/sheet.js";
import { hasLowConfidence } from "#app/state/chart.js";

const ORIGIN_DESCRIPTIONS = {
  read: "read from the chart",
  measured: "measured from the pixels",
  edited: "edited",
};
const INTERVAL_FIELDS = [...VALUE_INTERVAL_FIELDS, ...X_INTERVAL_FIELDS];

export class CellDetails {
  #form = getElement("intervals");

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.on(["select", "highlight", "preview"], () => this.#renderEvidence());
    session.on(["select", "preview"], () => this.#renderForm());
    session.inputCommitters.push(() => this.#commitForm());
    this.#form.addEventListener("change", () => this.#commitForm());
    this.#form.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#renderForm();
    });
    getElement("add-error-bar").addEventListener("click", () => {
      session.edit((sheet) => addErrorBar(sheet, session.selection));
    });
  }

  #getAddress() {
    return this.session.preview?.selection ?? this.session.selection;
  }

  #renderEvidence() {
    const { sheet, chart, highlight, preview } = this.session;
    if (!chart) return;
    const address = (!preview && sheet.getCell(highlight) && highlight) || this.#getAddress();
    const cell = sheet.getCell(address);
    let lines = [];
    if (cell) {
      const labels = [sheet.rows[address.row].label, sheet.columns[address.column].name];
      const heading = `${labels.filter(Boolean).join(", ")}:`;
      lines = [[heading, describeValue(cell)], ...listEvidence(cell, chart.view.samples)];
    } else if (!sheet.rows.length) {
      lines = [["No table.", IS_EDITABLE ? "Set the axes, or add a series." : ""]];
    } else if (!address) {
      lines = [["", "Click a cell or a point. An arrow key selects the least confident cell."]];
    }
    const createLine = ([term, text]) => createHtml("p", {}, createHtml("b", {}, term), ` ${text}`);
    getElement("evidence").replaceChildren(...lines.map(createLine));
  }

  #renderForm() {
    const [{ sheet }, address] = [this.session, this.#getAddress()];
    const cell = sheet.getCell(address);
    this.#form.hidden = !IS_EDITABLE || cell?.value == null;
    if (this.#form.hidden) return;
    const series = sheet.columns[address.column];
    const isOffered = {
      low: true,
      high: true,
      q1: series.type === "box",
      q3: series.type === "box",
    };
    for (const field of INTERVAL_FIELDS) {
      const input = this.#form.elements[field];
      input.value = input.defaultValue = formatNumber(cell[field]);
      input.ariaInvalid = null;
      input.parentElement.hidden =
        cell[field] == null && !(isOffered[field] ?? cell.x_value != null);
    }
    const { censored } = this.#form.elements;
    censored.checked = censored.defaultChecked = cell.flags?.includes("censored") ?? false;
    censored.parentElement.hidden = series.type !== "step" && !censored.checked;
    const canAddErrorBar = hasPoint(cell) && sheet.getValueAxis(series) && cell.low == null;
    getElement("add-error-bar").hidden = !canAddErrorBar || cell.high != null;
  }

  #commitForm() {
    if (this.#form.hidden) return true;
    const { censored, ...inputs } = Object.fromEntries(
      [...INTERVAL_FIELDS, "censored"].map((name) => [name, this.#form.elements[name]]),
    );
    const changed = Object.values(inputs).filter((input) => input.value !== input.defaultValue);
    if (!changed.length && censored.checked === censored.defaultChecked) return true;
    const isValid = this.session.edit((sheet) => {
      const cell = sheet.getCell(this.session.selection);
      for (const { name, value } of changed)
        setField(cell, name, parseNumber(value), { typed: true });
      const otherFlags = (cell.flags ?? []).filter((flag) => flag !== "censored");
      cell.flags = censored.checked ? [...otherFlags, "censored"] : otherFlags;
    });
    if (!isValid) {
      changed[0].ariaInvalid = "true";
      changed[0].focus();
    }
    return isValid;
  }
}

/** @param {Cell} cell */
function describeValue(cell) {
  if (cell.value == null) return "no value";
  const value = [formatNumber(cell.value), cell.unit].filter(Boolean).join(" ");
  const hasConfidence = cell.confidence != null && cell.origin !== "edited";
  const confidence = hasConfidence && `confidence ${formatPercent(cell.confidence)}`;
  const parts = [value, ORIGIN_DESCRIPTIONS[cell.origin], confidence, ...(cell.flags ?? [])];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Cell} cell */
function listEvidence(cell, sampleCount) {
  const hasDisagreement = hasLowConfidence(cell) && cell.agreement != null && cell.agreement < 1;
  const intervals = INTERVAL_FIELDS.filter((field) => cell[field] != null).map(
    (field) => `${field} ${formatNumber(cell[field])}`,
  );
  return [
    ["Doubt:", cell.doubt ?? (hasDisagreement && "the samples disagree")],
    ["Intervals:", intervals.join(", ")],
    ["Measured:", cell.measured !== cell.value && formatNumber(cell.measured)],
    [`Samples (${sampleCount}):`, sampleCount && countReadings(cell.readings ?? [], sampleCount)],
  ].filter(([, text]) => text);
}

function countReadings(readings, sampleCount) {
  const counts = [...Map.groupBy(readings, formatNumber)]
    .map(([text, group]) => ({ text, count: group.length }))
    .sort((first, second) => second.count - first.count);
  if (readings.length < sampleCount)
    counts.push({ text: "none", count: sampleCount - readings.length });
  return counts.map(({ text, count }) => (count > 1 ? `${text} ×${count}` : text)).join(", ");
}
