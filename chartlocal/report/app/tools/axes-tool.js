// The axes mode: each pair of clicks sets the two ticks of an axis, and guide lines can be dragged.
/** @import { AxisDraft } from "#app/model/axis-draft.js" */
/** @import { Session } from "#app/state/session.js" */
/** @import { Canvas, Drag } from "#app/views/canvas.js" */

import { getElement } from "#app/dom.js";
import { createDrafts, createEmptyDraft, isEmptyDraft, toAxis } from "#app/model/axis-draft.js";
import { InputError } from "#app/model/numbers.js";
import { setAxes } from "#app/model/recalibration.js";
import { findNearest } from "#app/model/snapping.js";
import { measureAlongAxes } from "#app/state/remeasuring.js";
import { showError } from "#app/state/session.js";
import { getValueInput, renderAxisRows, renderGuides } from "#app/tools/axes-form.js";

const SNAP_RADIUS_SCREEN_PX = 6;

export class AxesTool {
  /** @type {AxisDraft[]} */
  #drafts = [];
  /** @type {AxisDraft | null} The row that the user chose for the next pair of clicks. */
  #chosenDraft = null;
  /** @type {{ draft: AxisDraft, backup: AxisDraft } | null} The row that has its first click. */
  #pending = null;

  /**
   * @param {Session} session
   * @param {Canvas} canvas
   */
  constructor(session, canvas) {
    this.session = session;
    this.canvas = canvas;
    session.on(["mode"], () => this.#reset());
    session.on(["change"], () => session.mode === "axes" && !this.#isChanged && this.#reset());
    getElement("axes").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#apply(event.submitter?.id === "measure-again").catch(showError);
    });
    getElement("cancel-axes").addEventListener("click", () => session.setMode("select"));
    getElement("add-axis").addEventListener("click", () => {
      this.#drafts.push(createEmptyDraft("y"));
      this.#choose(this.#drafts.at(-1));
    });
  }

  /** Throws `InputError` if the form has changes that are not applied. */
  checkApplied() {
    if (this.#isChanged) throw new InputError("Apply or cancel the changes to the axes first.");
  }

  snap(event, position) {
    const radius = SNAP_RADIUS_SCREEN_PX * this.canvas.screenPixel;
    const tick = !event.altKey && findNearest(this.session.marks?.ticks ?? [], position, radius);
    return tick ? { x: tick.x, y: tick.y } : position;
  }

  /** @returns {Drag | undefined} */
  startDrag({ target: { dataset } }, start) {
    const draft = this.#drafts[dataset.draft];
    if (!draft) return undefined;
    const [tick, { along }] = [draft.ticks[dataset.tick], draft];
    const offset = tick[along] - start[along];
    return {
      move: (position) => {
        [tick[along], draft.isChanged] = [position[along] + offset, true];
        renderGuides(this.#drafts, this.#imageSize);
        return { ...position, [along]: tick[along] };
      },
      end: () => this.#render(),
    };
  }

  click(event, position) {
    const tick = { ...this.snap(event, position), text: "" };
    const tickIndex = this.#pending ? 1 : 0;
    const draft = this.#pending ? this.#finishPair(tick) : this.#startPair(tick);
    this.#render();
    getValueInput(this.#drafts.indexOf(draft), tickIndex).focus();
  }

  get #imageSize() {
    return this.session.chart.view.image_size ?? [0, 0];
  }

  get #isChanged() {
    return this.#drafts.some((draft) => draft.isChanged);
  }

  #startPair(tick) {
    const draft = this.#chosenDraft ?? this.#findDraft("y", tick);
    this.#pending = { draft, backup: structuredClone(draft) };
    return Object.assign(draft, { ticks: [tick, { text: "" }], isChanged: true });
  }

  /** The two clicks show the axis' direction, which may be another than that of their row. */
  #finishPair(second) {
    const { draft, backup } = this.#pending;
    const [first] = draft.ticks;
    const along = Math.abs(second.x - first.x) > Math.abs(second.y - first.y) ? "x" : "y";
    const isSecondAxis = draft !== this.#drafts.find((other) => other.along === draft.along);
    const keepsRow = along === draft.along || (isSecondAxis && isEmptyDraft(backup));
    const target = keepsRow ? draft : this.#findDraft(along, first);
    if (!keepsRow) {
      if (draft.scale !== backup.scale) target.scale = draft.scale;
      Object.assign(draft, backup);
    }
    [this.#pending, this.#chosenDraft] = [null, null];
    return Object.assign(target, { along, ticks: [first, second], isChanged: true });
  }

  /** Of two axes in a direction, the second is the one on the right or at the top. */
  #findDraft(along, tick) {
    const [width, height] = this.#imageSize;
    const isOppositeSide = along === "y" ? tick.x > width / 2 : tick.y < height / 2;
    return this.#drafts.filter((draft) => draft.along === along).at(isOppositeSide ? -1 : 0);
  }

  #choose(draft) {
    if (this.#pending) Object.assign(this.#pending.draft, this.#pending.backup);
    [this.#chosenDraft, this.#pending] = [draft, null];
    this.#render();
  }

  #reset() {
    const { sheet, mode } = this.session;
    const isOpen = mode === "axes";
    this.#drafts = isOpen ? createDrafts(sheet, this.#imageSize) : [];
    [this.#chosenDraft, this.#pending] = [null, null];
    getElement("axes").hidden = !isOpen;
    getElement("set-axes").ariaPressed = isOpen;
    getElement("measure-again").hidden = !sheet.hasPoints;
    this.#render();
    if (isOpen) this.session.detectMarks();
  }

  #render() {
    const activeDraft = this.#pending?.draft ?? this.#chosenDraft;
    renderAxisRows(this.#drafts, activeDraft, this.#imageSize, (draft) => this.#choose(draft));
  }

  /** Without points to convert, the chart is measured along the axes. */
  async #apply(measuresAgain) {
    const { session } = this;
    if (!session.commitInputs()) return;
    const drafts = this.#drafts.filter((draft) => draft.isChanged && !isEmptyDraft(draft));
    const axes = drafts.map((draft) => toAxis(draft, session.sheet.getAxis(draft.id)));
    if (measuresAgain || (!session.sheet.hasPoints && axes.length)) {
      await measureAlongAxes(session, axes, this.#drafts);
    } else {
      session.setMode("select");
      if (axes.length) session.edit((sheet) => setAxes(sheet, axes));
    }
    getElement("grid").focus();
  }
}
