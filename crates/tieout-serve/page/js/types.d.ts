// What the server sends. `Reply` is described in full at /openapi.json.

export type Cell = string | number | boolean | null;

export interface Answer {
  value: unknown;
  text: string;
  unit: string | null;
}

export interface Alternative {
  reading: string;
  answer: Answer;
  confidence: number;
}

export interface Reasoning {
  composition: string | null;
  steps: { kind: string; text: string }[];
}

export interface Reply {
  question: string;
  status: "answered" | "unanswerable" | "unsure" | "error";
  reason?: { kind: string; message: string };
  answer?: Answer;
  reading?: string;
  steps: { text: string; printed: string }[];
  reasoning?: Reasoning;
  sql?: string;
  confidence?: number;
  planner?: string;
  notes: string[];
  alternatives?: Alternative[];
}

/** The first rows of an answer, as values and as they print. */
export interface Result {
  columns: string[];
  values: Cell[][];
  printed: string[][];
  rows: number;
}

/** Cited cells of one column, in rows `first` to `last` from 0. */
export interface Run {
  column: number;
  first: number;
  last: number;
}

/** What an answer cites in one view. */
export interface Mark {
  view: string;
  count: number;
  runs: Run[];
  facts: number[];
  sentences: number[];
}

export interface Turn {
  reply: Reply;
  result: Result | null;
  marks: Mark[];
  /** The evidence in words. */
  places: string[];
}

export interface View {
  id: string;
  name: string;
}

export interface Column {
  name: string;
  type: string;
  role: string;
  unit: string | null;
  adds_up: string | null;
  missing: number;
  min: Cell;
  max: Cell;
  examples: Cell[];
}

export interface Table {
  name: string;
  source: string;
  shape: string;
  rows: number;
  columns: Column[];
  remarks: string[];
  cautions: string[];
}

export interface Sources {
  tables: Table[];
  keys: { table: string; column: string; target_table: string; target_column: string }[];
  skipped: string[];
  views: View[];
  suggestions: string[];
  corrections: {
    file: string | null;
    terms: Record<string, string>;
    readings: { question: string; reading?: string; sql: string }[];
  };
}

/** Some rows of a sheet or table. */
export interface Rows {
  kind: "sheet" | "table";
  /** In the whole sheet or table. */
  rows: number;
  names: string[];
  /** The row of a sheet that holds `names`. */
  header: number | null;
  cells: string[][];
}

export interface ReportRow {
  section: string;
  label: string;
  total: boolean;
  cells: ({ fact: number; text: string } | null)[];
}

export type Block = { title: string; page: number | null } & (
  | { kind: "table"; number: number; headers: string[]; rows: ReportRow[] }
  | { kind: "text"; first: number; sentences: string[] }
);

export interface Report {
  kind: "report";
  blocks: Block[];
}

/** Shows one view, and lights cells in it. */
export interface Viewer {
  elements: HTMLElement[];
  light(mark: Mark | undefined, onlyCited: boolean): void;
  /** Scrolls to the next cited cells, or with -1 to the previous. */
  step(direction: number): void;
}
