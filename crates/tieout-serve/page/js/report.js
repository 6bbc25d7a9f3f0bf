// A report's tables and sentences.

/** @import { Block, Mark, Report, ReportRow, Viewer } from "./types.js" */
import { html } from "./dom.js";

/** @implements {Viewer} */
export class ReportViewer {
  #page;
  #current = 0;

  /** @param {Report} report */
  constructor({ blocks }) {
    this.#page = html(
      "div",
      { class: "report", tabindex: 0, role: "region", "aria-label": "Report" },
      ...blocks.map(section),
    );
    this.elements = [this.#page];
  }

  /** @param {Mark | undefined} mark */
  light(mark) {
    for (const element of this.#page.querySelectorAll(".lit")) element.classList.remove("lit");
    for (const fact of mark?.facts ?? []) this.#page.querySelector(`[data-fact="${fact}"]`)?.classList.add("lit");
    for (const sentence of mark?.sentences ?? [])
      this.#page.querySelector(`[data-sentence="${sentence}"]`)?.classList.add("lit");
    this.#current = 0;
    this.step(0);
  }

  /** @param {number} direction */
  step(direction) {
    const lit = this.#page.querySelectorAll(".lit");
    this.#current = (this.#current + direction + lit.length) % (lit.length || 1);
    lit[this.#current]?.scrollIntoView({ block: "center", inline: "nearest" });
  }
}

/** @param {Block} block */
function section(block) {
  const place = [block.kind === "table" && `Table ${block.number}`, block.page && `page ${block.page}`]
    .filter(Boolean)
    .join(", ");
  const heading = html("h3", {}, block.title, html("small", {}, place));
  if (block.kind === "text") {
    const sentences = block.sentences.map((text, index) =>
      html("span", { "data-sentence": block.first + index }, `${text} `),
    );
    return html("section", {}, heading, html("p", {}, ...sentences));
  }
  const head = html("tr", {}, html("th"), ...block.headers.map((header) => html("th", { scope: "col" }, header)));
  const rows = block.rows.flatMap((row, index) => lines(row, block.rows[index - 1]));
  return html("section", {}, heading, html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows)));
}

/**
 * @param {ReportRow} row
 * @param {ReportRow | undefined} above
 */
function lines({ section, label, total, cells }, above) {
  const opensSection = section !== "" && section !== above?.section;
  const figures = cells.map((cell) => html("td", { "data-fact": cell?.fact }, cell?.text));
  return [
    opensSection && html("tr", { class: "section" }, html("th", { colspan: cells.length + 1 }, section)),
    html("tr", { class: total && "total" }, html("th", { scope: "row" }, label), ...figures),
  ];
}
