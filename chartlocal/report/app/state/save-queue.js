// Saving, one request at a time. A chart stays in the queue until the server has stored it.

import { loadChartView, post, RequestError, RUN_ID } from "#app/backend.js";
import { Sheet } from "#app/model/sheet.js";
import { Chart } from "#app/state/chart.js";

const RETRY_INTERVAL_MS = 2000;
const HTTP_CONFLICT = 409;
const BACKUP_PREFIX = `chartlocal:${RUN_ID}:`;

/** @typedef {{ chart: Chart, error: RequestError | null, backupVersion?: number }} PendingSave */

export class SaveQueue {
  /** @type {Map<string, PendingSave>} */
  #pending = new Map();
  #isFlushing = false;
  #retryTimer = 0;

  /** `onUpdate(chart)` is called when the save state of a chart has changed. */
  constructor(onUpdate) {
    this.onUpdate = onUpdate;
  }

  get isEmpty() {
    return this.#pending.size === 0;
  }

  get failures() {
    return [...this.#pending.values()].filter(({ error }) => error);
  }

  get(key) {
    return this.#pending.get(key);
  }

  /** Return whether the chart was changed elsewhere, so that retrying can't succeed. */
  hasConflict(key) {
    return this.get(key)?.error?.status === HTTP_CONFLICT;
  }

  /** @param {Chart} chart */
  add(chart) {
    const pending = this.get(chart.view.key) ?? { chart, error: null };
    this.#pending.set(chart.view.key, pending);
    if (pending.error) writeBackup(pending);
    this.onUpdate(chart);
    this.#flush();
  }

  remove(key) {
    this.#pending.delete(key);
    localStorage.removeItem(BACKUP_PREFIX + key);
  }

  /** Resolve a conflict by saving over the other version. */
  async overwrite(key) {
    const pending = this.get(key);
    pending.chart.view = await loadChartView(key);
    pending.error = null;
    this.add(pending.chart);
  }

  /** Queue the changes that an earlier page could not save, such as when the server stopped. */
  async restoreBackups(catalog) {
    const storageKeys = Object.keys(localStorage).filter((key) => key.startsWith(BACKUP_PREFIX));
    for (const storageKey of storageKeys) {
      const { key, revision, sheet, accepted } = JSON.parse(localStorage.getItem(storageKey));
      if (!catalog.getEntry(key)) continue;
      const chart = new Chart({ ...(await loadChartView(key)), revision });
      chart.commit(new Sheet(sheet), accepted);
      this.add(chart);
    }
  }

  async #flush() {
    if (this.#isFlushing) return;
    clearTimeout(this.#retryTimer);
    this.#isFlushing = true;
    try {
      // The iterator also visits the charts that are added meanwhile.
      for (const [key, pending] of this.#pending) {
        if (!this.hasConflict(key)) await this.#save(pending);
      }
    } finally {
      this.#isFlushing = false;
    }
    if (!this.isEmpty) this.#retryTimer = setTimeout(() => this.#flush(), RETRY_INTERVAL_MS);
  }

  /** @param {PendingSave} pending */
  async #save(pending) {
    const { chart } = pending;
    try {
      let savedVersion;
      while (savedVersion !== chart.version) {
        savedVersion = chart.version;
        chart.view = await post("save", createRequest(chart));
      }
      this.remove(chart.view.key);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      pending.error = error;
      writeBackup(pending);
    }
    this.onUpdate(chart);
  }
}

/** @param {Chart} chart */
function createRequest({ view: { key, name, revision }, sheet, isAccepted }) {
  return { key, name, revision, sheet: sheet.toRecord(), accepted: isAccepted };
}

/** Each version is written once, so a page of a stopped server can't revive a restored backup. */
function writeBackup(pending) {
  const { chart } = pending;
  if (pending.backupVersion === chart.version) return;
  pending.backupVersion = chart.version;
  try {
    localStorage.setItem(BACKUP_PREFIX + chart.view.key, JSON.stringify(createRequest(chart)));
  } catch (error) {
    if (error.name !== "QuotaExceededError") throw error;
  }
}
