// The run's charts: their order, the search and the filter.

const ENTRY_FIELDS = [
  "key",
  "name",
  "title",
  "caption",
  "label",
  "file",
  "status",
  "confidence",
  "reviewed",
];

export class Catalog {
  #entries;
  #query = "";
  #filter = "all";
  /** The entries that match the search and the filter. */
  visibleEntries = [];

  /** The order is fixed here, so that a chart doesn't move while it is edited. */
  constructor(entries) {
    const sorted = entries.toSorted((first, second) => getSortKey(first) - getSortKey(second));
    this.#entries = new Map(sorted.map((entry, index) => [entry.key, { ...entry, index }]));
    this.#applyFilter();
  }

  get size() {
    return this.#entries.size;
  }

  getEntry(key) {
    return this.#entries.get(key);
  }

  /** Add or update the entry of a chart view. */
  update(view) {
    const entry = this.#entries.get(view.key) ?? { index: this.size, has_thumbnail: true };
    for (const field of ENTRY_FIELDS) entry[field] = view[field];
    this.#entries.set(view.key, Object.assign(entry, { columns: view.sheet.columns, text: null }));
    this.#applyFilter();
  }

  setFilter(query, filter) {
    [this.#query, this.#filter] = [query, filter];
    this.#applyFilter();
  }

  /** Return the next (`step` 1) or previous (-1) visible entry, also if `key` is not visible. */
  findNeighbor(key, step) {
    const index = this.getEntry(key)?.index ?? -1;
    return step > 0
      ? this.visibleEntries.find((entry) => entry.index > index)
      : this.visibleEntries.findLast((entry) => entry.index < index);
  }

  #applyFilter() {
    const words = this.#query.toLowerCase().split(/\s+/).filter(Boolean);
    this.visibleEntries = [...this.#entries.values()].filter(
      (entry) =>
        matchesFilter(entry, this.#filter) &&
        words.every((word) => getSearchText(entry).includes(word)),
    );
  }
}

function getSortKey(entry) {
  if (entry.reviewed === "accepted") return 4;
  if (entry.status === "no_chart") return 3;
  return entry.status === "failed" ? -1 : (entry.confidence ?? 0.5);
}

function matchesFilter(entry, filter) {
  if (filter === "open") return entry.reviewed !== "accepted";
  return ["all", entry.status, entry.reviewed].includes(filter);
}

function getSearchText(entry) {
  const { name, title, file, label, caption, columns = [] } = entry;
  entry.text ??= [name, title, file, label, caption, ...columns].join("\n").toLowerCase();
  return entry.text;
}
