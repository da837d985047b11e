// Access to the run: its data scripts, and the server of `chartlocal review` if there is one.
/** @import { ChartView } from "#app/model/types.js" */

import { createHtml } from "#app/dom.js";

/** Only the server sets it. A page that is opened from disk is read-only. */
export const RUN_ID = document.body.dataset.runId;
export const IS_EDITABLE = RUN_ID != null;

/** `status` is the HTTP status, or 0 if there was no response. */
export class RequestError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

const indexEntries = new Map();
const loadedViews = new Map();

// A page on disk can't fetch JSON, so the data are scripts that call these two globals.
Object.assign(globalThis, {
  listChart: (entry) => indexEntries.set(entry.key, entry),
  chartLoaded: (view) => loadedViews.set(view.key, view),
});

export async function loadIndex() {
  await loadScript("report/index.js");
  return [...indexEntries.values()];
}

/** @returns {Promise<ChartView>} */
export async function loadChartView(key) {
  await loadScript(`report/charts/${key}.js`);
  // A script's load event directly follows its execution, so this is the view that it passed.
  const view = loadedViews.get(key);
  loadedViews.delete(key);
  return view;
}

export function getImageUrl({ key, image_version: version }) {
  return `report/charts/${key}.png?${version}`;
}

export async function post(route, body) {
  const response = await request(route, { method: "POST", body: JSON.stringify(body) });
  return response.json();
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new RequestError("chartlocal review is not running");
  });
  if (!response.ok) throw new RequestError(await response.text(), response.status);
  return response;
}

async function loadScript(src) {
  const script = createHtml("script", { src });
  const isLoaded = await new Promise((resolve) => {
    script.onload = () => resolve(true);
    script.onerror = () => resolve(false);
    document.head.append(script);
  });
  script.remove();
  if (isLoaded) return;
  if (IS_EDITABLE) await request(src); // throws with the server's message
  throw new RequestError(`${src} can't be loaded`);
}
