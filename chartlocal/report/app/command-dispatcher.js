// Running commands from their buttons and keys. While a cell is selected, typing edits it.
/** @import { Command } from "#app/commands.js" */
/** @import { Session } from "#app/state/session.js" */

import { IS_EDITABLE } from "#app/backend.js";
import { createHtml, getElement } from "#app/dom.js";
import { showError } from "#app/state/session.js";

/** Commands with these keys also run while an input has the focus. */
const GLOBAL_KEYS = ["Ctrl+Enter", "PageDown", "PageUp"];
/** They can't begin a number, so they stay commands on a value cell. */
const SYMBOL_KEYS = ["[", "]", "/", "?"];
/** A click this soon after a chart has appeared is the second half of a double click or tap. */
const MIN_DISPLAY_MS = 250;

export class CommandDispatcher {
  #openedAt = 0;
  #lastClick = { command: null, chart: null };

  /**
   * @param {Session} session
   * @param {Command[]} commands The first enabled command of a key runs.
   */
  constructor(session, commands, { grid, navigation }) {
    this.session = session;
    this.grid = grid;
    this.navigation = navigation;
    this.commands = commands;
    addEventListener("keydown", (event) => this.#onKeyDown(event));
    session.on(["open"], () => {
      this.#openedAt = performance.now();
    });
    session.on(["select", "status", "mode", "marks"], () => this.#updateButtons());
    for (const command of commands) this.#register(command);
  }

  /** @param {Command} command */
  #register(command) {
    const { keys, description } = command;
    const button = command.button && getElement(command.button);
    if (button && description) button.title = `${description} (${keys.join(", ")})`;
    button?.addEventListener("click", (event) => this.#onClick(command, event));
    if (!description) return;
    const cells = [createHtml("th", {}, keys.join(", ")), createHtml("td", {}, description)];
    getElement("key-list").append(createHtml("tr", {}, ...cells));
  }

  #updateButtons() {
    if (!this.session.chart) return;
    for (const command of this.commands.filter(({ button }) => button)) {
      getElement(command.button).disabled = !isEnabled(command);
    }
  }

  #onClick(command, event) {
    const { chart } = this.session;
    const followsNavigation =
      this.#lastClick.command === command && this.#lastClick.chart !== chart;
    const isTooSoon = followsNavigation && performance.now() - this.#openedAt < MIN_DISPLAY_MS;
    if (command.ignoresRepeat && (event.detail > 1 || isTooSoon)) return;
    this.#lastClick = { command, chart };
    if (!this.grid.isEditing) this.grid.focus();
    this.#run(command);
  }

  async #run(command) {
    const { session } = this;
    if (!session.chart || session.isLoading || session.preview || !session.commitInputs()) return;
    try {
      if (isEnabled(command)) await command.run();
    } catch (error) {
      showError(error);
    }
  }

  #onKeyDown(event) {
    const [key, { target }] = [getKeyName(event), event];
    if (!this.session.chart || event.defaultPrevented || document.querySelector("dialog[open]"))
      return;
    if (key === "Escape") return this.#onEscape(target);
    if (key === "Enter" && target === getElement("search")) return this.#openFirstMatch();
    const isForTarget = target.matches(
      key === "Enter" ? "input, select, button, a" : "input, select",
    );
    if (isForTarget && !GLOBAL_KEYS.includes(key)) return;
    if (key === "Ctrl+C" && String(getSelection())) return;
    if (this.#startsTyping(event)) {
      // The browser then types the key into the editor, which also works for dead keys and IMEs.
      return this.grid.openEditor("");
    }
    const command = this.commands.find((item) => item.keys.includes(key) && isEnabled(item));
    if (!command) return;
    event.preventDefault();
    if (!(command.ignoresRepeat && event.repeat)) this.#run(command);
  }

  #startsTyping(event) {
    const { selection, sheet, isLoading, preview } = this.session;
    const isText = [...event.key].length === 1 || ["Dead", "Process"].includes(event.key);
    const isSymbolCommand = SYMBOL_KEYS.includes(event.key) && sheet.getCell(selection);
    const canEdit = IS_EDITABLE && selection && !isLoading && !preview;
    return canEdit && isText && !isShortcut(event) && !isSymbolCommand;
  }

  /** Escape leaves an input, or else the pointer mode, or else the selection. */
  #onEscape(target) {
    if (this.session.mode !== "select") this.session.setMode("select");
    else if (!target.matches("input, select")) this.session.select(null);
    this.grid.focus();
  }

  #openFirstMatch() {
    const { catalog, chart } = this.session;
    const keys = catalog.visibleEntries.map(({ key }) => key);
    if (keys.length && !keys.includes(chart.view.key)) this.navigation.open(keys[0]);
    this.grid.focus();
  }
}

/** @param {Command} command */
function isEnabled(command) {
  return !command.isEnabled || Boolean(command.isEnabled());
}

/** AltGr, which types characters, is reported as Ctrl and Alt on Windows. */
function isShortcut({ ctrlKey, metaKey, altKey }) {
  return (ctrlKey || metaKey) && !altKey;
}

/** Return a name such as `Ctrl+Shift+Z`. A symbol has no modifiers, since layouts differ. */
function getKeyName(event) {
  const key = event.key ?? "";
  const isLetter = /^[a-z]$/i.test(key);
  if (key.length === 1 && !isLetter && !isShortcut(event)) return key;
  const modifiers = {
    Ctrl: event.ctrlKey || event.metaKey,
    Alt: event.altKey,
    Shift: event.shiftKey,
  };
  const names = Object.keys(modifiers).filter((name) => modifiers[name]);
  return [...names, isLetter ? key.toUpperCase() : key].join("+");
}
