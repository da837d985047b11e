// Which chart is open. The URL's fragment is its key.
/** @import { Session } from "#app/state/session.js" */

import { IS_EDITABLE } from "#app/backend.js";
import { getElement, showNotice } from "#app/dom.js";
import { showError } from "#app/state/session.js";

export class Navigation {
  /** @param {Session} session */
  constructor(session, grid) {
    this.session = session;
    this.grid = grid;
    addEventListener("hashchange", () => this.openFromUrl());
    addEventListener("focus", () => this.#reload());
    addEventListener("beforeunload", (event) => {
      if (!session.commitInputs() || !session.saveQueue.isEmpty) event.preventDefault();
    });
    session.on(["open"], () => document.activeElement === getElement("search") || grid.focus());
  }

  async openFromUrl() {
    const { catalog, chart } = this.session;
    const key = (catalog.getEntry(location.hash.slice(1)) ?? catalog.visibleEntries[0])?.key;
    if (!key) {
      getElement("name").textContent = "This run has no charts yet";
      return;
    }
    if (!chart || this.session.commitInputs()) await this.session.open(key).catch(showError);
    if (!this.session.isLoading && this.session.chart) {
      history.replaceState(null, "", `#${this.session.chart.view.key}`);
    }
  }

  /** Open the next (`step` 1) or the previous (-1) chart of the list. */
  go(step) {
    const entry = this.session.catalog.findNeighbor(location.hash.slice(1), step);
    if (entry) this.open(entry.key);
    else showNotice(step > 0 ? "This is the last chart." : "This is the first chart.");
  }

  /** `pushState` fires no event, so loading starts now and no input reaches the old chart. */
  open(key) {
    history.pushState(null, "", `#${key}`);
    this.openFromUrl();
  }

  /** Show changes that another program has made, such as a spreadsheet. */
  #reload() {
    const { chart, isLoading, mode } = this.session;
    if (!IS_EDITABLE || !chart || isLoading || mode !== "select" || this.grid.isEditing) return;
    this.session.open(chart.view.key).catch(showError);
  }
}
