// Every command, with its button and its keys.
/**
 * @typedef {object} Command
 * @property {string[]} keys A single letter works only while no cell is selected.
 * @property {string} [button] The id of its button.
 * @property {string} [description] For the help dialog.
 * @property {() => unknown} [isEnabled]
 * @property {boolean} [ignoresRepeat] Whether a held key or a double click runs it only once.
 * @property {() => unknown} run
 */

import { copyTable, downloadTable } from "#app/clipboard.js";
import { getElement } from "#app/dom.js";
import { addSeries } from "#app/model/series.js";
import { setText } from "#app/model/typing.js";

const ZOOM_FACTOR = 1.6;
const ARROWS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

/** @returns {Command[]} */
export function createViewingCommands({ session, navigation, canvas }) {
  const moveSelection = (dx, dy) => {
    const { selection, chart } = session;
    const moved = selection && { row: selection.row + dy, column: selection.column + dx };
    session.select(moved ?? chart.findLeastConfidentCell());
  };
  return [
    {
      keys: ["PageDown", "N"],
      button: "next",
      description: "Next chart",
      run: () => navigation.go(1),
    },
    {
      keys: ["PageUp", "P"],
      button: "previous",
      description: "Previous chart",
      run: () => navigation.go(-1),
    },
    { keys: ["/"], description: "Search", run: () => getElement("search").select() },
    ...Object.entries(ARROWS).map(([key, [dx, dy]]) => ({
      keys: [key],
      run: () => moveSelection(dx, dy),
    })),
    { keys: ["]"], button: "zoom-in", description: "Zoom in", run: () => canvas.zoom(ZOOM_FACTOR) },
    {
      keys: ["["],
      button: "zoom-out",
      description: "Zoom out",
      run: () => canvas.zoom(1 / ZOOM_FACTOR),
    },
    { keys: ["F"], button: "fit", description: "Fit the image", run: () => canvas.fit() },
    {
      keys: ["H"],
      button: "toggle-points",
      description: "Hide or show the points",
      run: () => canvas.togglePoints(),
    },
    {
      keys: ["Ctrl+C"],
      button: "copy",
      description: "Copy the table",
      run: () => copyTable(session),
    },
    {
      keys: ["D"],
      button: "download",
      description: "Download the table as CSV",
      run: () => downloadTable(session),
    },
    {
      keys: ["?"],
      button: "show-help",
      description: "Show these keys",
      run: () => getElement("help").showModal(),
    },
  ];
}

/** @returns {Command[]} */
export function createChartCommands({ session, navigation, axesTool }) {
  const accept = () => {
    axesTool.checkApplied();
    if (!session.chart.isAccepted) session.replaceSheet(session.chart.sheet, true);
    navigation.go(1);
  };
  const restore = (method) => {
    session.chart[method]();
    session.save();
  };
  return [
    {
      keys: ["Ctrl+Enter", "A"],
      button: "accept",
      description: "Accept, and go to the next chart",
      ignoresRepeat: true,
      run: accept,
    },
    {
      keys: ["Ctrl+Z"],
      button: "undo",
      description: "Undo",
      isEnabled: () => session.chart.undoStack.length,
      run: () => restore("undo"),
    },
    {
      keys: ["Ctrl+Y", "Ctrl+Shift+Z"],
      button: "redo",
      description: "Redo",
      isEnabled: () => session.chart.redoStack.length,
      run: () => restore("redo"),
    },
    {
      keys: [],
      button: "revert",
      isEnabled: () => session.chart.view.reviewed || session.saveQueue.get(session.chart.view.key),
      run: () => session.replaceSheet(session.chart.getExtractedSheet()),
    },
  ];
}

/** @returns {Command[]} */
export function createTableCommands({ session, grid, placeTool }) {
  const addRow = () => {
    const row = (session.selection?.row ?? session.sheet.rows.length - 1) + 1;
    session.edit((sheet) => {
      if (!sheet.columns.length) addSeries(sheet, 0);
      sheet.insertRow(row);
      return { row, column: -1 };
    });
    grid.openEditor();
  };
  const addColumn = () => {
    const column = session.sheet.columns.length;
    session.edit((sheet) => {
      addSeries(sheet, column);
      return { row: -1, column };
    });
    if (session.sheet.getValueAxis(session.sheet.columns[column])) placeTool.start();
    grid.openEditor();
  };
  const edit = (apply) => () => session.edit((sheet) => apply(sheet, session.selection));
  return [
    {
      keys: ["Enter", "F2"],
      description: "Edit the cell; typing replaces it",
      isEnabled: () => session.selection,
      run: () => grid.openEditor(),
    },
    {
      keys: ["Delete", "Backspace"],
      description: "Empty the cell",
      isEnabled: () => session.selection,
      run: edit((sheet, address) => setText(sheet, address, "")),
    },
    {
      keys: ["Alt+Enter", "R"],
      button: "add-row",
      description: "Add a row",
      ignoresRepeat: true,
      run: addRow,
    },
    {
      keys: ["S"],
      button: "add-series",
      description: "Add a series, and place its points",
      ignoresRepeat: true,
      run: addColumn,
    },
    {
      keys: ["Ctrl+Delete", "Ctrl+Backspace"],
      button: "delete-row",
      description: "Delete the row",
      isEnabled: () => session.selection?.row >= 0,
      run: edit((sheet, { row }) => sheet.deleteRow(row)),
    },
    {
      keys: [],
      button: "delete-series",
      ignoresRepeat: true,
      isEnabled: () => session.selection?.column >= 0,
      run: edit((sheet, { column }) => sheet.deleteColumn(column)),
    },
  ];
}

/** @returns {Command[]} */
export function createImageCommands({ session, selectTool, placeTool, regionDialog }) {
  const toggleMode = (mode, start) => (session.mode === mode ? session.setMode("select") : start());
  return [
    {
      keys: ["Enter"],
      button: "add-similar",
      isEnabled: () => placeTool.hasSimilarMarks,
      run: () => placeTool.addSimilarMarks(),
    },
    {
      keys: ["M"],
      button: "place",
      description: "Place points in the selected series",
      isEnabled: () => session.sheet.columns.length,
      run: () => toggleMode("place", () => placeTool.start()),
    },
    { keys: [], button: "finish-placing", run: () => session.setMode("select") },
    {
      keys: ["C"],
      button: "set-axes",
      description: "Set the axes",
      isEnabled: () => session.chart.view.image_size,
      run: () => toggleMode("axes", () => session.setMode("axes")),
    },
    {
      keys: [],
      button: "crop",
      isEnabled: () => session.chart.view.status !== "failed",
      run: () => regionDialog.open(),
    },
    ...Object.entries(ARROWS).map(([key, [dx, dy]]) => ({
      keys: [`Shift+${key}`],
      run: () => selectTool.nudge(dx, dy),
    })),
  ];
}
