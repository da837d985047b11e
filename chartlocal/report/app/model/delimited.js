// CSV and tab-separated text, for files and for the clipboard.
/** @import { Sheet } from "#app/model/types.js" */

/** Text that a spreadsheet would evaluate, as in `chartlocal.datamodel.table`. */
const FORMULA = /^['\s]*(?:[=@]|[+-](?![\d.]*%?$))/;
const TAB_SEPARATED_FIELD = /(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n)/gy;

/** @param {Sheet} sheet */
export function formatDelimited(sheet, delimiter) {
  const formatField = (row, column) => {
    const text = sheet.getText({ row, column });
    const escaped = (row < 0 || column < 0) && FORMULA.test(text) ? `'${text}` : text;
    return /[",\t\r\n]/.test(escaped) ? `"${escaped.replaceAll('"', '""')}"` : escaped;
  };
  const formatLine = (row) =>
    [-1, ...sheet.columns.keys()].map((column) => formatField(row, column)).join(delimiter);
  return [-1, ...sheet.rows.keys()].map((row) => `${formatLine(row)}\n`).join("");
}

/** Split the text that a spreadsheet copies into rows of fields. */
export function parseTabSeparated(text) {
  const lines = `${text.replace(/\r\n?/g, "\n").replace(/\n+$/, "")}\n`;
  const rows = [[]];
  for (const [, quoted, plain, terminator] of lines.matchAll(TAB_SEPARATED_FIELD)) {
    const field = quoted?.replaceAll('""', '"') ?? plain;
    rows.at(-1).push(field.startsWith("'") && FORMULA.test(field) ? field.slice(1) : field);
    if (terminator === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}
