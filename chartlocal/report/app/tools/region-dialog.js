// Drawing a region on the source page, to replace the open chart's crop or to add a chart.
/** @import { Session } from "#app/state/session.js" */

import { post } from "#app/backend.js";
import { createSvg, getElement, getEventPosition } from "#app/dom.js";
import { InputError } from "#app/model/numbers.js";

/** Of the page's longer side. A smaller rectangle is a stray click. */
const MIN_SIDE_FRACTION = 0.02;

export class RegionDialog {
  #dialog = getElement("region-dialog");
  #svg = getElement("page-view");
  #page = null;
  /** Left, top, right and bottom, in the units of the page. */
  #box = null;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.#svg.addEventListener("pointerdown", (event) => this.#startDrawing(event));
    getElement("page-number").addEventListener("change", ({ target }) => {
      if (target.reportValidity())
        this.#run("Loading…", () => this.#loadPage(target.valueAsNumber));
    });
    getElement("replace-region").addEventListener("click", () => this.#submit(true));
    getElement("add-region").addEventListener("click", () => this.#submit(false));
  }

  async open() {
    const { chart, saveQueue } = this.session;
    if (saveQueue.get(chart.view.key)) throw new InputError("This chart must be saved first.");
    await this.#loadPage(chart.view.page);
    getElement("region-status").textContent = "";
    this.#dialog.showModal();
  }

  async #loadPage(number) {
    const { name } = this.session.chart.view;
    this.#page = await post("page", { name, page: number });
    const { image, size, regions, page, page_count: pageCount } = this.#page;
    const [width, height] = size;
    const outlines = regions.map((region) =>
      createRectangle(region.box, region.name === name ? "region current" : "region"),
    );
    this.#svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#svg.replaceChildren(createSvg("image", { href: image, width, height }), ...outlines);
    const input = Object.assign(getElement("page-number"), { value: page ?? 1, max: pageCount });
    input.parentElement.hidden = pageCount < 2;
    this.#setBox(null);
  }

  #startDrawing(down) {
    if (down.button || this.#dialog.ariaBusy === "true") return;
    const [width, height] = this.#page.size;
    const getPosition = (event) => {
      const { x, y } = getEventPosition(this.#svg, event);
      return [Math.max(0, Math.min(x, width)), Math.max(0, Math.min(y, height))];
    };
    const [start, listeners] = [getPosition(down), new AbortController()];
    const onMove = (event) => {
      const end = getPosition(event);
      const [left, top] = start.map((coordinate, index) => Math.min(coordinate, end[index]));
      const [right, bottom] = start.map((coordinate, index) => Math.max(coordinate, end[index]));
      const minSide = MIN_SIDE_FRACTION * Math.max(width, height);
      this.#setBox(
        Math.min(right - left, bottom - top) < minSide ? null : [left, top, right, bottom],
      );
    };
    down.preventDefault();
    this.#svg.setPointerCapture(down.pointerId);
    this.#svg.addEventListener("pointermove", onMove, listeners);
    this.#svg.addEventListener("lostpointercapture", () => listeners.abort(), listeners);
  }

  #setBox(box) {
    const { view } = this.session.chart;
    this.#box = box;
    this.#svg.querySelector(".drawn")?.remove();
    if (box) this.#svg.append(createRectangle(box, "region drawn"));
    getElement("add-region").disabled = !box;
    getElement("replace-region").disabled = !box || this.#page.page !== view.page;
  }

  #submit(replacesChart) {
    const [{ session }, { name, revision }] = [this, this.session.chart.view];
    const request = {
      name,
      revision,
      page: this.#page.page,
      box: this.#box,
      replace: replacesChart,
    };
    this.#run("Measuring…", async () => {
      const view = await post("region", request);
      session.catalog.update(view);
      this.#dialog.close();
      location.hash = view.key;
      await session.open(view.key);
    });
  }

  /** Run one request at a time, and show its progress or its error in the dialog. */
  async #run(progressText, task) {
    if (this.#dialog.ariaBusy === "true") return;
    const status = getElement("region-status");
    [this.#dialog.ariaBusy, status.textContent] = ["true", progressText];
    try {
      await task();
      status.textContent = "";
    } catch (error) {
      status.textContent = error.message;
    } finally {
      this.#dialog.ariaBusy = "false";
    }
  }
}

function createRectangle([left, top, right, bottom], className) {
  const size = { width: right - left, height: bottom - top };
  return createSvg("rect", { class: className, x: left, y: top, ...size });
}
