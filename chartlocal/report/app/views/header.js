// The open chart's name and status, and the charts that are not saved.
/** @import { Session } from "#app/state/session.js" */

import { createHtml, getElement, showNotice } from "#app/dom.js";
import { formatPercent } from "#app/model/numbers.js";
import { showError } from "#app/state/session.js";
import { getDisplayState } from "#app/views/chart-list.js";

const MAX_LISTED_FAILURES = 3;

export class Header {
  #renderedFailures = "";

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.on(["open"], () => showNotice(""));
    session.on(["status"], () => {
      if (session.chart) this.#renderChart();
      this.#renderFailures();
    });
  }

  #renderChart() {
    const { chart, saveQueue } = this.session;
    const { view } = chart;
    const state = getDisplayState(this.session, view);
    getElement("name").textContent = view.name;
    getElement("badge").textContent =
      `${state.replace("_", " ")} ${formatPercent(view.confidence)}`;
    getElement("badge").className = `badge ${state}`;
    getElement("saved").hidden = !chart.version || !saveQueue.isEmpty;
    const label = view.caption?.startsWith(view.label) ? null : view.label;
    const description = [label, view.title, view.page && `page ${view.page}`, view.caption];
    getElement("description").textContent = description.filter(Boolean).join(" · ");
    getElement("description").title = [view.file, view.caption].filter(Boolean).join("\n");
    getElement("message").textContent = view.message;
  }

  #renderFailures() {
    const { failures } = this.session.saveQueue;
    const signature = String(failures.map(({ chart, error }) => chart.view.key + error.message));
    if (signature === this.#renderedFailures) return;
    this.#renderedFailures = signature;
    const lines = failures.slice(0, MAX_LISTED_FAILURES).map((item) => this.#createLine(item));
    const otherCount = failures.length - lines.length;
    if (otherCount) lines.push(createHtml("p", {}, `${otherCount} more charts are not saved.`));
    getElement("failures").replaceChildren(...lines);
  }

  #createLine({ chart: { view }, error }) {
    const { session } = this;
    const link = createHtml("a", { href: `#${view.key}` }, view.name);
    const line = createHtml("p", {}, link, ` is not saved: ${error.message}. `);
    if (!session.saveQueue.hasConflict(view.key)) {
      const advice = "Start it again and open its address: this browser keeps the changes.";
      line.append(error.status ? "Retrying…" : advice);
      return line;
    }
    const actions = {
      "Keep my version": () => session.saveQueue.overwrite(view.key),
      "Load the other version": () => session.discardChanges(view.key),
    };
    for (const [label, action] of Object.entries(actions)) {
      const button = createHtml("button", {}, label);
      button.addEventListener("click", () => action().catch(showError));
      line.append(button, " ");
    }
    return line;
  }
}
