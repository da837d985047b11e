// Copying, pasting and downloading the table.
/** @import { Session } from "#app/state/session.js" */

import { createHtml, showNotice } from "#app/dom.js";
import { formatDelimited, parseTabSeparated } from "#app/model/delimited.js";
import { pasteBlock } from "#app/model/typing.js";

const DOWNLOAD_TIMEOUT_MS = 10_000;
/** Without it, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

/** @param {Session} session */
export function copyTable({ sheet }) {
  navigator.clipboard.writeText(formatDelimited(sheet, "\t")).then(
    () => showNotice("Copied. Paste it into a spreadsheet."),
    () => showNotice("The browser doesn't allow copying here.", { isError: true }),
  );
}

/** @param {Session} session */
export function downloadTable({ sheet, chart }) {
  const blob = new Blob([BYTE_ORDER_MARK, formatDelimited(sheet, ",")], { type: "text/csv" });
  const href = URL.createObjectURL(blob);
  createHtml("a", { href, download: `${chart.view.name.split("/").at(-1)}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIMEOUT_MS);
}

/**
 * Paste at the selected cell. A single value that is pasted into an input stays in that input.
 * @param {Session} session
 */
export function pasteTable(session, event) {
  const text = event.clipboardData.getData("text/plain");
  const block = parseTabSeparated(text);
  const isBlock = block.length > 1 || block[0].length > 1;
  const isForInput = event.target.matches("input") && !(isBlock && event.target.closest("#grid"));
  if (!text || isForInput || !session.chart || session.isLoading) return;
  event.preventDefault();
  if (session.selection) session.edit((sheet) => pasteBlock(sheet, session.selection, block));
  else showNotice("Select the cell at which to paste.", { isError: true });
}
