// Asking the server to read the open chart again, and merging the result with the edits.
/** @import { AxisDraft } from "#app/model/axis-draft.js" */
/** @import { Axis } from "#app/model/types.js" */
/** @import { Session } from "#app/state/session.js" */

import { post } from "#app/backend.js";
import { showNotice } from "#app/dom.js";
import { formatTickValue, isEmptyDraft, toAxis } from "#app/model/axis-draft.js";
import { applyEditsByLabel, applyRereadNumbers } from "#app/model/measurement.js";
import { setAxes } from "#app/model/recalibration.js";
import { Sheet } from "#app/model/sheet.js";

/** For each decimal mark, a locale that uses it. */
const LOCALES = { ".": "en", ",": "de" };

/**
 * Measure along the first axis of each direction in `drafts`. If no marks are found, only
 * `changedAxes` are applied, so that points can be placed by hand.
 * @param {Session} session
 * @param {Axis[]} changedAxes
 * @param {AxisDraft[]} drafts
 */
export async function measureAlongAxes(session, changedAxes, drafts) {
  const firstDrafts = drafts.filter((draft) => !isEmptyDraft(draft)).toReversed();
  const axes = Object.fromEntries(firstDrafts.map((draft) => [draft.along, toManualAxis(draft)]));
  const measured = await requestMeasurement(session, { axes });
  if (!measured) return;
  session.setMode("select");
  if (!measured.hasPoints) {
    session.edit((sheet) => setAxes(sheet, changedAxes));
    showNotice("No marks were found. Click Add series, then each of its points.");
    return;
  }
  const [edited, original] = [
    new Sheet(session.sheet.toRecord()),
    session.chart.getExtractedSheet(),
  ];
  for (const sheet of [edited, original]) setAxes(sheet, changedAxes);
  session.replaceSheet(applyEditsByLabel(measured, edited, original));
}

/**
 * Read the chart's numbers again with `decimalMark`.
 * @param {Session} session
 */
export async function setDecimalMark(session, decimalMark) {
  const reread = await requestMeasurement(session, { locale: LOCALES[decimalMark] });
  if (!reread) return;
  const { version } = session.chart;
  session.edit((sheet) => applyRereadNumbers(sheet, reread, session.chart.getExtractedSheet()));
  if (session.chart.version === version) showNotice("No number changes in that format.");
}

/** Return the measured sheet, or null if another chart was opened meanwhile. */
async function requestMeasurement(session, options) {
  const { chart } = session;
  showNotice("Measuring…");
  const record = await post("measure", { name: chart.view.name, ...options });
  if (session.chart !== chart || !session.commitInputs()) return null;
  showNotice("");
  return new Sheet(record);
}

/** @param {AxisDraft} draft */
function toManualAxis(draft) {
  const axis = toAxis(draft);
  const ticks = axis.ticks.map(({ value, pixel }) => {
    const { x, y } = draft.ticks.find((tick) => tick[draft.along] === pixel);
    return { x, y, text: formatTickValue(axis.scale, value) };
  });
  return { ticks, is_log: axis.scale === "log" };
}
