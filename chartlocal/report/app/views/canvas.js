// The chart's image: zooming, panning, the magnifier, and passing pointer input to the tools.
/** @import { Position } from "#app/model/types.js" */
/** @import { Session } from "#app/state/session.js" */
/**
 * @typedef {object} Tool
 * @property {(event: any, position: Position) => Drag | undefined} [startDrag] Without one, a drag pans.
 * @property {(event: any, position: Position) => void} [click]
 * @property {(event: any, position: Position) => Position} [snap] Where a click would land.
 *
 * @typedef {object} Drag
 * @property {(position: Position) => Position | void} move Returns the position to magnify.
 * @property {(isCancelled: boolean) => void} [end]
 */

import { getImageUrl } from "#app/backend.js";
import { getElement, getEventPosition } from "#app/dom.js";
import { hasPoint } from "#app/model/sheet.js";

const DRAG_THRESHOLD_SCREEN_PX = 3;
const MIN_VIEW_WIDTH_PX = 12;
const WHEEL_DELTA_PER_E_FOLD = 400;
const MAGNIFICATION = 4;

export class Canvas {
  /** @type {Record<string, Tool>} By pointer mode. */
  tools = {};
  #element = getElement("canvas");
  #viewBox = { x: 0, y: 0, width: 1, height: 1 };
  #isPressed = false;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const element = this.#element;
    session.on(["open"], () => this.#showImage());
    session.on(["mode"], () => {
      element.dataset.mode = session.mode;
      this.#magnify(null);
    });
    element.addEventListener("pointerdown", (event) => this.#onPointerDown(event));
    element.addEventListener("pointermove", (event) => {
      if (!this.#isPressed) this.#magnify(this.#tool?.snap?.(event, this.#getPosition(event)));
    });
    element.addEventListener("pointerleave", () => this.#magnify(null));
    element.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    getElement("image").addEventListener("error", () => {
      getElement("no-image").hidden = false;
    });
    new ResizeObserver(() => this.#setViewBox(this.#viewBox)).observe(element);
  }

  /** The size of a screen pixel, in image pixels. */
  get screenPixel() {
    return 1 / this.#element.getScreenCTM().a;
  }

  onDoubleClick(listener) {
    this.#element.addEventListener("dblclick", (event) => listener(this.#getPosition(event)));
  }

  fit() {
    const [width, height] = this.#imageSize;
    this.#setViewBox({ x: 0, y: 0, width, height });
  }

  /** Zoom about `anchor`. Without one, the selected point comes to the center. */
  zoom(factor, anchor) {
    const { x, y, width, height } = this.#viewBox;
    if (width / factor < MIN_VIEW_WIDTH_PX || width / factor > 2 * this.#imageSize[0]) return;
    const cell = this.session.sheet.getCell(this.session.selection);
    const center = { x: x + width / 2, y: y + height / 2 };
    const target = anchor ?? (hasPoint(cell) ? cell : center);
    this.#setViewBox({
      x: target.x - ((anchor ?? center).x - x) / factor,
      y: target.y - ((anchor ?? center).y - y) / factor,
      width: width / factor,
      height: height / factor,
    });
  }

  togglePoints() {
    getElement("toggle-points").ariaPressed = !this.#element.classList.toggle("hide-points");
  }

  get #tool() {
    return this.session.chart ? this.tools[this.session.mode] : undefined;
  }

  get #imageSize() {
    return this.session.chart.view.image_size ?? [1, 1];
  }

  #getPosition(event) {
    return getEventPosition(this.#element, event);
  }

  #showImage() {
    const { view } = this.session.chart;
    const [image, [width, height]] = [getElement("image"), this.#imageSize];
    getElement("no-image").hidden = Boolean(view.image_size);
    // Without this, the previous chart's image would stay until the new one has loaded.
    image.removeAttribute("href");
    if (view.image_size) image.setAttribute("href", getImageUrl(view));
    image.setAttribute("width", width);
    image.setAttribute("height", height);
    this.fit();
  }

  #setViewBox(viewBox) {
    this.#viewBox = viewBox;
    const { x, y, width, height } = viewBox;
    this.#element.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
    this.#element.style.setProperty("--screen-pixel", `${this.screenPixel}px`);
  }

  #onWheel(event) {
    event.preventDefault();
    if (!this.session.chart) return;
    this.zoom(Math.exp(-event.deltaY / WHEEL_DELTA_PER_E_FOLD), this.#getPosition(event));
  }

  #onPointerDown(down) {
    const [element, tool, start] = [this.#element, this.#tool, this.#getPosition(down)];
    if (!tool || down.button || this.#isPressed) return;
    down.preventDefault();
    // Committing renders the points again, which detaches the target but keeps its data.
    if (!this.session.commitInputs()) return;
    const drag = tool.startDrag?.(down, start) ?? this.#startPan(start);
    const listeners = new AbortController();
    const listen = (type, listener) => element.addEventListener(type, listener, listeners);
    let [hasMoved, isCancelled] = [false, false];
    this.#isPressed = true;
    element.setPointerCapture(down.pointerId);
    listen("pointermove", (event) => {
      const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
      hasMoved ||= distance >= DRAG_THRESHOLD_SCREEN_PX;
      if (hasMoved) this.#magnify(drag.move(this.#getPosition(event)));
    });
    listen("pointercancel", () => {
      isCancelled = true;
    });
    listen("lostpointercapture", () => {
      listeners.abort();
      this.#isPressed = false;
      if (hasMoved) drag.end?.(isCancelled);
      else if (!isCancelled) tool.click?.(down, start);
      if (hasMoved) this.#magnify(null);
    });
  }

  /** @returns {Drag} */
  #startPan(start) {
    return {
      move: (position) => {
        const { x, y, ...size } = this.#viewBox;
        this.#setViewBox({ x: x + start.x - position.x, y: y + start.y - position.y, ...size });
      },
    };
  }

  /** Show the surroundings of `position`, in the corner of the canvas that is away from it. */
  #magnify(position) {
    const magnifier = getElement("magnifier");
    getElement("snap-cursor").toggleAttribute("hidden", !position);
    if (magnifier.toggleAttribute("hidden", !position)) return;
    const side = (magnifier.clientWidth * this.screenPixel) / MAGNIFICATION;
    const viewBox = [position.x - side / 2, position.y - side / 2, side, side];
    getElement("magnifier-view").setAttribute("viewBox", viewBox.join(" "));
    getElement("snap-cursor").setAttribute("cx", position.x);
    getElement("snap-cursor").setAttribute("cy", position.y);
    magnifier.classList.toggle("left", position.x > this.#viewBox.x + this.#viewBox.width / 2);
  }
}
