// The rows of the axis form, and the ticks' guide lines over the image.
/** @import { AxisDraft } from "#app/model/axis-draft.js" */

import { createHtml, createSvg, getElement } from "#app/dom.js";
import { DIRECTION_NAMES } from "#app/model/axis.js";

const SCALES = ["linear", "log", "date"];

export function getValueInput(draftIndex, tickIndex) {
  return getElement("axes").elements[`value-${draftIndex}-${tickIndex}`];
}

/**
 * The inputs write to `drafts`. `onActivate(draft)` is called when a row is chosen for the clicks.
 * @param {AxisDraft[]} drafts
 */
export function renderAxisRows(drafts, activeDraft, imageSize, onActivate) {
  const createRow = (draft, draftIndex) => {
    const ordinal = drafts.slice(0, draftIndex).filter(({ along }) => along === draft.along).length;
    const title = DIRECTION_NAMES[draft.along] + (ordinal ? ` ${ordinal + 1}` : "");
    const bind = (element, update) => {
      element.addEventListener("input", () => {
        update(element.value);
        draft.isChanged = true;
        renderGuides(drafts, imageSize);
      });
      return element;
    };
    const radio = createHtml("input", { type: "radio", name: "active", tabindex: -1 });
    radio.checked = draft === activeDraft;
    radio.addEventListener("click", () => onActivate(draft));
    const options = SCALES.map((scale) => createHtml("option", {}, scale));
    const scale = createHtml("select", { "aria-label": `${title} scale` }, ...options);
    scale.value = draft.scale;
    const inputs = draft.ticks.flatMap((tick, tickIndex) => {
      const createInput = (kind, value) => {
        const label = `${title} tick ${tickIndex + 1} ${kind}`;
        const name = `${kind}-${draftIndex}-${tickIndex}`;
        return createHtml("input", {
          name,
          value,
          class: kind,
          placeholder: kind,
          "aria-label": label,
        });
      };
      const setPixel = (text) => {
        Object.assign(tick, { x: imageSize[0] / 2, y: imageSize[1] / 2, ...tick });
        tick[draft.along] = text.trim() ? Number(text) : undefined;
      };
      return [
        bind(createInput("value", tick.text), (text) => Object.assign(tick, { text })),
        bind(createInput("pixel", tick[draft.along]?.toFixed(1)), setPixel),
      ];
    });
    const setScale = (value) => Object.assign(draft, { scale: value });
    return [createHtml("label", {}, radio, ` ${title}`), ...inputs, bind(scale, setScale)];
  };
  getElement("axis-rows").replaceChildren(...drafts.flatMap(createRow));
  renderGuides(drafts, imageSize);
}

/** @param {AxisDraft[]} drafts */
export function renderGuides(drafts, [width, height]) {
  const guides = drafts.flatMap(({ along, ticks }, draftIndex) =>
    ticks.flatMap((tick, tickIndex) => {
      if (!Number.isFinite(tick[along])) return [];
      const d = along === "y" ? `M0 ${tick.y}H${width}` : `M${tick.x} 0V${height}`;
      const data = { "data-draft": draftIndex, "data-tick": tickIndex };
      return [
        createSvg("path", { class: "guide", d }),
        createSvg("path", { class: `guide-handle along-${along}`, d, ...data }),
      ];
    }),
  );
  getElement("guides").replaceChildren(...guides);
}
