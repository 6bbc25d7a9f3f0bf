// A sheet or table that draws only the rows in sight, and fetches them a page at a time.

/** @import { Mark, Rows, Run, Viewer } from "./types.js" */
import { fill, html, showProblem } from "./dom.js";

export const PAGE_ROWS = 200;
const MOST_PAGES_KEPT = 100;
const ROW_HEIGHT = 26;
// Browsers cannot lay out anything much taller, so beyond it the scroll bar is scaled.
const TALLEST = 8_000_000;
const FIGURE = /^[-+(]?[$€£¥₹]?\s?-?\d[\d,.\s]*%?\)?$/;

/** @type {(column: number) => string} */
export const letters = (column) =>
  (column < 26 ? "" : letters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));

/** @implements {Viewer} */
export class Grid {
  /** @type {Map<number, string[][] | null>} Null while a page is on its way. */
  #pages = new Map();
  /** @type {Run[]} */
  #runs = [];
  /** @type {number[]} */
  #citedRows = [];
  #onlyCited = false;
  #table = html("table");
  #window = html("div", { class: "window" }, this.#table);
  #spacer = html("div", {}, this.#window);
  #scroller = html("div", { class: "grid", tabindex: 0, role: "region", "aria-label": "Cells" }, this.#spacer);
  #overview = html("canvas", { class: "overview", width: 1, height: 600, "aria-hidden": "true" });
  #wantsReveal = false;
  #first;
  #fetchRows;
  #widths;

  /**
   * @param {Rows} first The first page.
   * @param {(start: number) => Promise<Rows>} fetchRows
   */
  constructor(first, fetchRows) {
    this.#first = first;
    this.#fetchRows = fetchRows;
    this.#pages.set(0, first.cells);
    this.#widths = widths(first);
    this.#table.style.width = this.#spacer.style.width = `${this.#widths.reduce((sum, width) => sum + width)}px`;
    this.#scroller.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#layOut()).observe(this.#scroller);
    this.elements = [this.#scroller, this.#overview];
  }

  /**
   * @param {Mark | undefined} mark
   * @param {boolean} onlyCited
   */
  light(mark, onlyCited) {
    this.#runs = mark?.runs ?? [];
    const rows = this.#runs.flatMap(({ first, last }) =>
      Array.from({ length: last - first + 1 }, (_, index) => first + index),
    );
    this.#citedRows = [...new Set(rows)].sort((a, b) => a - b);
    this.#onlyCited = onlyCited && rows.length > 0;
    this.#wantsReveal = rows.length > 0;
    this.#layOut();
  }

  /** @param {number} direction */
  step(direction) {
    const lines = this.#onlyCited ? [...this.#citedRows.keys()] : this.#citedRows;
    const top = this.#top();
    const line =
      direction > 0 ? lines.find((line) => line >= top + this.#fitting()) : lines.findLast((line) => line < top);
    if (line !== undefined) this.#scrollTo(direction > 0 ? line - 2 : line - this.#fitting() + 3);
  }

  #lines = () => (this.#onlyCited ? this.#citedRows.length : this.#first.rows);
  #fitting = () => Math.max(Math.floor(this.#scroller.clientHeight / ROW_HEIGHT) - 1, 1);
  #lastTop = () => Math.max(this.#lines() - this.#fitting(), 0);
  #travel = () => Math.min(this.#lastTop() * ROW_HEIGHT, TALLEST);
  #top = () =>
    Math.min(Math.round((this.#scroller.scrollTop / (this.#travel() || 1)) * this.#lastTop()), this.#lastTop());

  /** @param {number} line */
  #scrollTo(line) {
    this.#scroller.scrollTop = (Math.max(line, 0) / (this.#lastTop() || 1)) * this.#travel();
  }

  #layOut() {
    const height = this.#scroller.clientHeight;
    if (height === 0) return;
    this.#window.style.height = `${height}px`;
    this.#spacer.style.height = `${height + this.#travel()}px`;
    if (this.#wantsReveal) this.#reveal();
    this.#drawOverview();
    this.#draw();
  }

  /** Brings the first cited cell into sight. */
  #reveal() {
    this.#wantsReveal = false;
    const row = this.#citedRows[0];
    this.#scrollTo(this.#onlyCited || row < this.#fitting() / 2 ? 0 : row - 3);
    const column = Math.max(...this.#runs.filter((run) => run.first === row).map((run) => run.column));
    const right = this.#widths.slice(0, column + 2).reduce((sum, width) => sum + width);
    this.#scroller.scrollLeft = right + 24 - this.#scroller.clientWidth;
  }

  #drawOverview() {
    const { height } = this.#overview;
    const context = this.#overview.getContext("2d");
    if (!context) return;
    context.clearRect(0, 0, 1, height);
    context.fillStyle = getComputedStyle(this.#overview).color;
    const scale = height / Math.max(this.#first.rows, this.#fitting());
    for (const { first, last } of this.#onlyCited ? [] : this.#runs) {
      context.fillRect(0, first * scale, 1, Math.max((last - first + 1) * scale, 1.5));
    }
  }

  #draw() {
    const top = this.#top();
    const lines = Array.from({ length: Math.min(this.#fitting() + 1, this.#lines() - top) }, (_, index) => top + index);
    const rows = this.#onlyCited ? lines.map((line) => this.#citedRows[line]) : lines;
    const runs = this.#runs.filter(({ first, last }) => last >= rows[0] && first <= rows[rows.length - 1]);
    fill(
      this.#table,
      html("thead", {}, this.#head(rows[0])),
      html("tbody", {}, ...rows.map((row) => this.#row(row, runs))),
    );
  }

  /** @param {number} topRow */
  #head(topRow) {
    const { kind, names, header } = this.#first;
    const showsNames = kind === "table" || (header !== null && topRow > header);
    const cited = new Set(this.#runs.map((run) => run.column));
    const cells = this.#widths.map((width, index) => {
      const column = index - 1;
      const letter = kind === "sheet" && column >= 0 && html("span", {}, letters(column));
      const cell = html(
        "th",
        { scope: "col", class: cited.has(column) && "cited" },
        letter,
        showsNames && html("b", {}, names[column]),
      );
      cell.style.width = `${width}px`;
      return cell;
    });
    return html("tr", {}, ...cells);
  }

  /**
   * @param {number} row
   * @param {Run[]} runs
   */
  #row(row, runs) {
    const lit = new Set(runs.filter(({ first, last }) => first <= row && row <= last).map((run) => run.column));
    const texts = this.#texts(row);
    const isTitle = texts.filter(Boolean).length === 1;
    const cells = this.#widths.slice(1).map((_, column) => {
      const text = texts[column] ?? "";
      const kinds = [FIGURE.test(text) ? "number" : isTitle && "spills", lit.has(column) && "lit"];
      return html(
        "td",
        { class: kinds.filter(Boolean).join(" "), title: text, "data-cell": letters(column) + (row + 1) },
        text,
      );
    });
    const kind = lit.size > 0 ? "cited" : row === this.#first.header && "heading";
    return html("tr", { class: kind }, html("th", { scope: "row" }, String(row + 1)), ...cells);
  }

  /** @param {number} row */
  #texts(row) {
    const page = Math.floor(row / PAGE_ROWS);
    if (!this.#pages.has(page)) {
      if (this.#pages.size >= MOST_PAGES_KEPT) this.#pages.delete([...this.#pages.keys()][0]);
      this.#pages.set(page, null);
      this.#fetchRows(page * PAGE_ROWS).then(({ cells }) => {
        this.#pages.set(page, cells);
        this.#draw();
      }, showProblem);
    }
    return this.#pages.get(page)?.[row % PAGE_ROWS] ?? [];
  }
}

/**
 * In pixels: the row numbers, then each column. A title alone in its row spills over rather than widen its column.
 * @param {Rows} first
 */
function widths({ rows, names, cells }) {
  const filled = cells.filter((row) => names.length === 1 || row.filter(Boolean).length > 1);
  const longest = names.map((name, column) =>
    Math.max(name.length + 3, ...filled.map((row) => row[column]?.length ?? 0)),
  );
  return [
    String(rows).length * 8 + 22,
    ...longest.map((length) => Math.round(Math.min(Math.max(length, 5), 40) * 8 + 20)),
  ];
}
