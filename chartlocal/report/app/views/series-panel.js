// Controls for the series whose header is selected, and for the series outside the table.
/** @import { Session } from "#app/state/session.js" */

import { IS_EDITABLE } from "#app/backend.js";
import { createHtml, getElement } from "#app/dom.js";
import { describeAxis, isContinuous } from "#app/model/axis.js";
import { moveSeriesToAxis } from "#app/model/recalibration.js";
import { mergeSeries, promoteAuxiliarySeries, SERIES_TYPES } from "#app/model/series.js";

export class SeriesPanel {
  #form = getElement("series");

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.on(["select"], () => this.#renderForm());
    session.on(["change"], () => this.#renderAuxiliarySeries());
    this.#form.addEventListener("change", ({ target: { name, value } }) => {
      session.edit((sheet) => applyChoice(sheet, session.selection.column, name, value));
    });
  }

  #renderForm() {
    const { sheet, selection } = this.session;
    const series = selection?.row === -1 ? sheet.columns[selection.column] : undefined;
    this.#form.hidden = !IS_EDITABLE || !series;
    if (this.#form.hidden) return;
    const axes = sheet.axes.filter((axis) => isContinuous(axis) && axis.scale !== "date");
    const others = [...sheet.columns.entries()].filter(([, other]) => other !== series);
    const { type, axis, merge } = this.#form.elements;
    setOptions(
      type,
      SERIES_TYPES.map((name) => [name, name]),
      series.type,
    );
    setOptions(
      axis,
      axes.map((item) => [item.id, describeAxis(item)]),
      series.value_axis_id,
    );
    setOptions(merge, [["", "…"], ...others.map(([column, { name }]) => [column, name])], "");
  }

  #renderAuxiliarySeries() {
    const { session } = this;
    const lines = session.sheet.auxiliarySeries.map((series, index) => {
      const title = [series.type, series.name].filter(Boolean).join(" ");
      const line = createHtml(
        "p",
        {},
        `Not in the table: ${title}, ${series.points.length} points `,
      );
      const addButton = (label, apply) => {
        const button = createHtml("button", { class: "editing" }, label);
        button.addEventListener("click", () => session.commitInputs() && session.edit(apply));
        line.append(button, " ");
      };
      if (session.sheet.getValueAxis(series)) {
        addButton("Add to table", (sheet) => promoteAuxiliarySeries(sheet, index));
      }
      addButton("Delete", (sheet) => void sheet.auxiliarySeries.splice(index, 1));
      return line;
    });
    getElement("auxiliary-series").replaceChildren(...lines);
  }
}

function applyChoice(sheet, column, name, value) {
  if (name === "type") sheet.columns[column].type = value;
  else if (name === "axis") moveSeriesToAxis(sheet, sheet.columns[column], value);
  else mergeSeries(sheet, column, Number(value));
}

function setOptions(select, options, selectedValue) {
  select.replaceChildren(...options.map(([value, text]) => createHtml("option", { value }, text)));
  select.value = selectedValue;
  select.parentElement.hidden = options.length < 2;
}
