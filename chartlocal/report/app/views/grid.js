// The table: rendering, selection and the cell editor.
/** @import { CellAddress } from "#app/model/types.js" */
/** @import { Session } from "#app/state/session.js" */

import { IS_EDITABLE } from "#app/backend.js";
import { createHtml, getElement, setChildren, showNotice } from "#app/dom.js";
import { formatNumber } from "#app/model/numbers.js";
import { setText } from "#app/model/typing.js";
import { getCellClass } from "#app/state/chart.js";

const MAX_SHADING_OPACITY = 0.75;
/** The keys that commit the editor, and the rows and columns by which they move the selection. */
const COMMIT_STEPS = { Enter: [1, 0], Tab: [0, 1], ArrowDown: [1, 0], ArrowUp: [-1, 0] };

export class Grid {
  #element = getElement("grid");
  /** @type {{ input: HTMLInputElement, address: CellAddress } | null} */
  #editor = null;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.inputCommitters.push(() => this.#commitEditor());
    session.on(["open"], () => this.#element.scrollTo(0, 0));
    session.on(["change"], () => this.#render());
    session.on(["select"], () => this.#markCell("selected", session.selection, true));
    session.on(["highlight"], () => {
      this.#markCell("highlighted", session.highlight, !this.#element.matches(":hover"));
    });
    this.#onCellEvent("mouseover", (address) => session.setHighlight(address));
    this.#onCellEvent("mousedown", (address, event) => {
      event.preventDefault();
      if (!session.commitInputs()) return;
      getSelection().removeAllRanges();
      this.focus();
      session.select(address);
    });
    this.#onCellEvent("dblclick", () => IS_EDITABLE && !this.#editor && this.openEditor());
    this.#element.addEventListener("mouseleave", () => session.setHighlight(null));
  }

  get isEditing() {
    return this.#editor != null;
  }

  focus() {
    this.#element.focus();
  }

  /** Edit the selected cell. Its text is replaced by `initialText`, or else selected. */
  openEditor(initialText) {
    const { selection: address, sheet } = this.session;
    const input = createHtml("input", { size: 1, "aria-label": "New value or label" });
    input.value = initialText ?? sheet.getText(address);
    input.addEventListener("keydown", (event) => this.#onEditorKey(event));
    input.addEventListener("blur", () => {
      if (this.#editor?.input === input && document.hasFocus()) this.#commitEditor(false);
    });
    this.#editor = { input, address };
    this.#getCellElement(address).replaceChildren(input);
    input.focus();
    if (initialText == null) input.select();
  }

  /** Return false, and leave the editor open, if its text is invalid. */
  #commitEditor(movesFocus = true) {
    const editor = this.#editor;
    if (!editor) return true;
    this.#editor = null;
    const { input, address } = editor;
    if (!this.session.edit((sheet) => setText(sheet, address, input.value))) {
      this.#editor = editor;
      input.ariaInvalid = "true";
      if (movesFocus) input.focus();
      return false;
    }
    if (input.isConnected) this.#closeEditor();
    if (movesFocus) this.focus();
    return true;
  }

  #closeEditor() {
    showNotice("");
    this.#render();
    this.session.emit("select");
  }

  #onEditorKey(event) {
    if (event.isComposing || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") {
      event.preventDefault();
      this.#closeEditor();
      this.focus();
    } else if (event.key in COMMIT_STEPS) {
      event.preventDefault();
      const { row, column } = this.#editor.address;
      const sign = event.shiftKey && !event.key.startsWith("Arrow") ? -1 : 1;
      const [rowStep, columnStep] = COMMIT_STEPS[event.key].map((step) => sign * step);
      if (this.#commitEditor()) {
        this.session.select({ row: row + rowStep, column: column + columnStep });
      }
    }
  }

  #render() {
    const { sheet } = this.session;
    this.#editor = null;
    const headers = sheet.columns.map(({ name }, column) => {
      const style = { background: sheet.getColor(column) };
      return createHtml(
        "th",
        { scope: "col" },
        createHtml("span", { class: "swatch", style }),
        name,
      );
    });
    const rows = sheet.rows.map(({ label, cells }) =>
      createHtml("tr", {}, createHtml("th", { scope: "row" }, label), ...cells.map(createCell)),
    );
    const table = createHtml("table");
    setChildren(table, [
      createHtml("tr", {}, createHtml("th", {}, sheet.corner), ...headers),
      ...rows,
    ]);
    this.#element.replaceChildren(table);
  }

  #markCell(className, address, scrollsIntoView) {
    this.#element.querySelector(`.${className}`)?.classList.remove(className);
    const element = address && this.#getCellElement(address);
    element?.classList.add(className);
    if (scrollsIntoView) element?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #getCellElement({ row, column }) {
    return this.#element.querySelector("table").rows[row + 1]?.cells[column + 1];
  }

  #onCellEvent(type, listener) {
    this.#element.addEventListener(type, (event) => {
      const cell = !event.target.matches("input") && event.target.closest("th, td");
      if (cell)
        listener({ row: cell.parentElement.rowIndex - 1, column: cell.cellIndex - 1 }, event);
    });
  }
}

function createCell(cell) {
  const opacity = cell.value == null ? 0 : MAX_SHADING_OPACITY * (1 - (cell.confidence ?? 1));
  const style = opacity ? { background: `rgb(var(--warning) / ${opacity})` } : {};
  return createHtml("td", { class: getCellClass(cell), style }, formatNumber(cell.value));
}
