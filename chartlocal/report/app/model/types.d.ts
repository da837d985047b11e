// The JSON of chartlocal.runs.schema and chartlocal.report.data, as the page receives it.

export type Direction = "x" | "y";
export type { Sheet } from "#app/model/sheet.js";
export type Position = { x: number; y: number };
/** Index -1 is the header row or the column of labels. */
export type CellAddress = { row: number; column: number };

export interface Cell {
  value: number | null;
  unit?: string | null;
  readings?: number[];
  confidence?: number | null;
  origin?: "read" | "measured" | "edited";
  agreement?: number | null;
  measured?: number | null;
  doubt?: string | null;
  x?: number | null;
  y?: number | null;
  x_value?: number | string | null;
  low?: number | null;
  high?: number | null;
  q1?: number | null;
  q3?: number | null;
  x_start?: number | null;
  x_end?: number | null;
  flags?: string[];
  typed_fields?: string[];
}

export interface Axis {
  id: string;
  along: Direction;
  scale: "linear" | "log" | "symlog" | "date" | "category";
  ticks: { value: number; pixel: number; label?: string | null }[];
  title?: string | null;
  unit?: string | null;
}

export interface Series {
  id: string;
  name: string;
  type: string;
  x_axis_id?: string | null;
  value_axis_id?: string | null;
  color?: string | null;
  stacked?: boolean;
  row_order?: string[] | null;
  points?: (Cell & { row?: string })[] | null;
}

export interface Row {
  id: string;
  label: string;
  cells: Cell[];
}

export interface TableRecord {
  corner: string;
  rows: string[];
  row_ids: string[];
  columns: string[];
  column_ids: string[];
  cells: (Cell & { row_id: string; column_id: string })[];
  axes: Axis[];
  series: Series[];
  calibration: { fit: number } | null;
  completeness: number | null;
}

export interface ChartView {
  key: string;
  name: string;
  title: string | null;
  caption: string | null;
  label: string | null;
  file: string | null;
  page: number | null;
  status: string;
  message: string;
  confidence: number | null;
  reviewed: "edited" | "accepted" | null;
  image_size: [number, number] | null;
  samples: number;
  revision: string;
  image_version: string;
  sheet: TableRecord;
  machine: TableRecord | null;
}

export interface DetectedMarks {
  markers: (Position & { style: number; color: string })[];
  rectangles: { box: number[]; style: number; color: string }[];
  curves: { vertices: Position[]; style: number; color: string }[];
  ticks: (Position & { along: Direction })[];
}
