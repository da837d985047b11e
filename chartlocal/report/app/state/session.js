// The state that the views share: the open chart, the selection and the pointer mode.
/** @import { CellAddress, DetectedMarks } from "#app/model/types.js" */
/** @import { Catalog } from "#app/state/catalog.js" */

import { loadChartView, post, RequestError } from "#app/backend.js";
import { showNotice } from "#app/dom.js";
import { InputError } from "#app/model/numbers.js";
import { Sheet } from "#app/model/sheet.js";
import { Chart } from "#app/state/chart.js";
import { SaveQueue } from "#app/state/save-queue.js";

/**
 * Events: `open` (another chart), `change` (its sheet), `preview` (its sheet during a drag),
 * `select`, `highlight`, `mode`, `marks` (detection has finished), and `status` (what is saved, of any chart).
 */
export class Session extends EventTarget {
  /** @type {Chart | null} */
  chart = null;
  /** @type {CellAddress | null} */
  selection = null;
  /** @type {CellAddress | null} The cell or point under the pointer. */
  highlight = null;
  /** @type {"select" | "place" | "axes"} */
  mode = "select";
  /** @type {{ sheet: Sheet, selection: CellAddress } | null} */
  preview = null;
  /** Functions that commit text that is being typed, and return false if it is invalid. */
  inputCommitters = [];
  /** @type {Map<string, Chart>} Charts with an edit history, by key. */
  #editedCharts = new Map();
  #requestedKey = null;
  /** @type {{ chart?: Chart, marks?: DetectedMarks }} */
  #detection = {};

  /** @param {Catalog} catalog */
  constructor(catalog) {
    super();
    this.catalog = catalog;
    this.saveQueue = new SaveQueue((chart) => {
      this.#editedCharts.set(chart.view.key, chart);
      catalog.update(chart.view);
      this.emit("status");
    });
  }

  get sheet() {
    return this.preview?.sheet ?? this.chart?.sheet;
  }

  /** Whether another chart has been requested than the one that is shown. */
  get isLoading() {
    return this.#requestedKey !== this.chart?.view.key;
  }

  on(types, listener) {
    for (const type of types) this.addEventListener(type, listener);
  }

  emit(...types) {
    for (const type of types) this.dispatchEvent(new Event(type));
  }

  commitInputs() {
    return this.inputCommitters.every((commitInput) => commitInput());
  }

  /** Show the current record of a chart, or its unsaved changes if it has any. */
  async open(key) {
    this.#requestedKey = key;
    const shown = { chart: this.chart, version: this.chart?.version };
    let chart;
    try {
      chart = this.saveQueue.get(key)?.chart ?? this.#getChart(await loadChartView(key));
    } catch (error) {
      if (this.#requestedKey === key) this.#requestedKey = this.chart?.view.key;
      throw error;
    }
    const isEditedMeanwhile =
      shown.chart?.view.key === key && shown.chart.version !== shown.version;
    if (this.#requestedKey !== key || isEditedMeanwhile) return;
    this.catalog.update(chart.view);
    if (chart !== this.chart) {
      Object.assign(this, {
        chart,
        selection: null,
        highlight: null,
        preview: null,
        mode: "select",
      });
      this.emit("open", "mode", "change", "select");
    }
    this.emit("status");
  }

  /** Drop the unsaved changes of a chart that was changed elsewhere. */
  async discardChanges(key) {
    this.saveQueue.remove(key);
    this.#editedCharts.delete(key);
    if (this.chart?.view.key === key) await this.open(key);
    this.emit("status");
  }

  /**
   * Call `apply` on a copy of the sheet, and save the copy if it differs. `apply` may return the
   * address to select. Return false, with nothing changed, if it throws `InputError`.
   * @param {(sheet: Sheet) => CellAddress | void} apply
   */
  edit(apply) {
    const record = this.chart.sheet.toRecord();
    const sheet = new Sheet(record);
    try {
      this.selection = apply(sheet) || this.selection;
    } catch (error) {
      showError(error);
      return false;
    }
    if (JSON.stringify(sheet.toRecord()) === JSON.stringify(record)) this.select(this.selection);
    else this.replaceSheet(sheet);
    return true;
  }

  /** Show the result of `apply` without saving it, until `edit` is called or it is cleared. */
  showPreview(apply) {
    const sheet = new Sheet(this.chart.sheet.toRecord());
    this.preview = { sheet, selection: apply(sheet) || this.selection };
    this.emit("preview");
  }

  clearPreview() {
    this.preview = null;
    this.emit("preview");
  }

  replaceSheet(sheet, isAccepted = false) {
    this.chart.commit(sheet, isAccepted);
    this.save();
  }

  /** Queue the open chart, whose sheet or acceptance has changed. */
  save() {
    showNotice("");
    this.highlight = null;
    this.selection = this.#clampAddress(this.selection);
    this.saveQueue.add(this.chart);
    this.emit("change", "select");
  }

  /** @param {CellAddress | null} address */
  select(address) {
    this.selection = this.#clampAddress(address);
    this.emit("select");
  }

  setHighlight(address) {
    this.highlight = address;
    this.emit("highlight");
  }

  setMode(mode) {
    this.mode = mode;
    this.emit("mode");
  }

  /** The marks that the detector finds in the open chart, once `detectMarks` has finished. */
  get marks() {
    return this.#detection.chart === this.chart ? this.#detection.marks : undefined;
  }

  async detectMarks() {
    if (this.#detection.chart === this.chart) return;
    const detection = { chart: this.chart, marks: undefined };
    this.#detection = detection;
    try {
      detection.marks = await post("detect", { name: detection.chart.view.name });
      this.emit("marks");
    } catch (error) {
      detection.chart = undefined;
      showError(error);
    }
  }

  /** Return the loaded chart if `view` is its revision, so that its history is kept. */
  #getChart(view) {
    const isShown = this.chart?.view.key === view.key && !this.chart.version;
    const chart = isShown ? this.chart : this.#editedCharts.get(view.key);
    return chart?.view.revision === view.revision
      ? Object.assign(chart, { view })
      : new Chart(view);
  }

  #clampAddress(address) {
    if (!address) return null;
    const { rows, columns } = this.chart.sheet;
    const clamp = (index, items) => Math.max(-1, Math.min(index, items.length - 1));
    return { row: clamp(address.row, rows), column: clamp(address.column, columns) };
  }
}

/** Show an expected error in the page, and rethrow any other. */
export function showError(error) {
  if (!(error instanceof InputError || error instanceof RequestError)) throw error;
  showNotice(error.message, { isError: true });
}
