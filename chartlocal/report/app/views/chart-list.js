// The list of charts. Only the entries in view are in the document.
/** @import { Session } from "#app/state/session.js" */

import { createHtml, getElement } from "#app/dom.js";
import { formatPercent } from "#app/model/numbers.js";

const ENTRY_HEIGHT_PX = 60;
const OVERSCAN_COUNT = 2;

/**
 * Return what a chart's badge says. Only a stored acceptance counts as `accepted`.
 * @param {Session} session
 */
export function getDisplayState(session, { key, reviewed, status }) {
  const pending = session.saveQueue.get(key);
  if (pending) return pending.error ? "unsaved" : "saving";
  return reviewed ?? status;
}

export class ChartList {
  #list = getElement("list");
  #elements = new Map();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const applyFilter = () => {
      session.catalog.setFilter(getElement("search").value, getElement("filter").value);
      this.#render();
    };
    getElement("search").addEventListener("input", applyFilter);
    getElement("filter").addEventListener("input", applyFilter);
    this.#list.addEventListener("scroll", () => this.#render());
    addEventListener("resize", () => this.#render());
    session.on(["open"], () => this.#scrollToOpenChart());
    session.on(["status"], () => this.#render());
    applyFilter();
  }

  #scrollToOpenChart() {
    const { catalog, chart } = this.session;
    const index = catalog.visibleEntries.findIndex(({ key }) => key === chart.view.key);
    if (index < 0) return;
    const top = index * ENTRY_HEIGHT_PX;
    const minScrollTop = top + ENTRY_HEIGHT_PX - this.#list.clientHeight;
    this.#list.scrollTop = Math.min(top, Math.max(this.#list.scrollTop, minScrollTop));
  }

  /** Elements are reused, since replacing one between mousedown and mouseup loses the click. */
  #render() {
    const { visibleEntries, size } = this.session.catalog;
    const container = getElement("entries");
    getElement("count").textContent = `${visibleEntries.length} of ${size}`;
    container.style.height = `${visibleEntries.length * ENTRY_HEIGHT_PX}px`;
    const start = Math.max(0, Math.floor(this.#list.scrollTop / ENTRY_HEIGHT_PX) - OVERSCAN_COUNT);
    const count = Math.ceil(this.#list.clientHeight / ENTRY_HEIGHT_PX) + 2 * OVERSCAN_COUNT + 1;
    const elements = new Map();
    for (const [offset, entry] of visibleEntries.slice(start, start + count).entries()) {
      const element = this.#elements.get(entry.key) ?? createEntry(entry);
      this.#updateEntry(element, entry, start + offset);
      elements.set(entry.key, element);
    }
    if (String([...elements.keys()]) !== String([...this.#elements.keys()])) {
      container.replaceChildren(...elements.values());
    }
    this.#elements = elements;
  }

  #updateEntry(element, entry, index) {
    const state = getDisplayState(this.session, entry);
    element.style.top = `${index * ENTRY_HEIGHT_PX}px`;
    element.ariaCurrent = entry.key === this.session.chart?.view.key ? "true" : null;
    const badge = { className: `badge ${state}`, textContent: state.replace("_", " ") };
    Object.assign(element.querySelector(".badge"), badge);
    element.querySelector(".confidence").textContent = ` ${formatPercent(entry.confidence)}`;
  }
}

function createEntry({ key, name, has_thumbnail: hasThumbnail }) {
  const thumbnail = hasThumbnail
    ? createHtml("img", { src: `report/charts/${key}.jpg`, alt: "" })
    : createHtml("span");
  const description = createHtml(
    "div",
    {},
    createHtml("div", { class: "name" }, createHtml("bdi", {}, name)),
    createHtml("span", { class: "badge" }),
    createHtml("span", { class: "confidence" }),
  );
  const style = { height: `${ENTRY_HEIGHT_PX}px` };
  const attributes = { class: "entry", href: `#${key}`, title: name, style };
  return createHtml("a", attributes, thumbnail, description);
}
