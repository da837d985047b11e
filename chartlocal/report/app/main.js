// The entry point. It creates the session and connects the views and tools to it.

import { IS_EDITABLE, loadIndex } from "#app/backend.js";
import { pasteTable } from "#app/clipboard.js";
import { CommandDispatcher } from "#app/command-dispatcher.js";
import {
  createChartCommands,
  createImageCommands,
  createTableCommands,
  createViewingCommands,
} from "#app/commands.js";
import { getElement } from "#app/dom.js";
import { Navigation } from "#app/navigation.js";
import { Catalog } from "#app/state/catalog.js";
import { setDecimalMark } from "#app/state/remeasuring.js";
import { Session, showError } from "#app/state/session.js";
import { AxesTool } from "#app/tools/axes-tool.js";
import { PlaceTool } from "#app/tools/place-tool.js";
import { RegionDialog } from "#app/tools/region-dialog.js";
import { SelectTool } from "#app/tools/select-tool.js";
import { Canvas } from "#app/views/canvas.js";
import { CellDetails } from "#app/views/cell-details.js";
import { ChartList } from "#app/views/chart-list.js";
import { Grid } from "#app/views/grid.js";
import { Header } from "#app/views/header.js";
import { Overlay } from "#app/views/overlay.js";
import { SeriesPanel } from "#app/views/series-panel.js";
import { TablePlot } from "#app/views/table-plot.js";

/** @param {Session} session */
function createComponents(session) {
  for (const View of [ChartList, Header, Overlay, TablePlot, CellDetails, SeriesPanel]) {
    new View(session);
  }
  const [grid, canvas] = [new Grid(session), new Canvas(session)];
  const selectTool = new SelectTool(session, canvas);
  const placeTool = new PlaceTool(session, canvas);
  const axesTool = new AxesTool(session, canvas);
  canvas.tools = { select: selectTool, place: placeTool, axes: axesTool };
  const [navigation, regionDialog] = [new Navigation(session, grid), new RegionDialog(session)];
  return { session, grid, canvas, navigation, selectTool, placeTool, axesTool, regionDialog };
}

/** @param {Session} session */
async function enableEditing(session) {
  addEventListener("paste", (event) => pasteTable(session, event));
  getElement("number-format").addEventListener("change", ({ target }) => {
    if (session.chart) setDecimalMark(session, target.value).catch(showError);
    target.value = "";
  });
  await session.saveQueue.restoreBackups(session.catalog).catch(showError);
}

async function startPage() {
  const session = new Session(new Catalog(await loadIndex()));
  const components = createComponents(session);
  const editingFactories = [createChartCommands, createImageCommands, createTableCommands];
  const factories = [...(IS_EDITABLE ? editingFactories : []), createViewingCommands];
  const commands = factories.flatMap((createCommands) => createCommands(components));
  new CommandDispatcher(session, commands, components);
  if (IS_EDITABLE) await enableEditing(session);
  await components.navigation.openFromUrl();
}

startPage().catch(showError);
