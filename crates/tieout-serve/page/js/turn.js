// The card for one question and its answer.

/** @import { Alternative, Reasoning, Reply, Result, Turn } from "./types.js" */
import * as api from "./api.js";
import { chart } from "./chart.js";
import { counted, fill, html, showProblem } from "./dom.js";

/**
 * @typedef {object} Actions
 * @property {(view: string) => void} showCited
 * @property {(correction: object) => void} correctReading
 */

const VERDICTS = { answered: "", unanswerable: "No answer. ", unsure: "Not sure. ", error: "Error. " };
const LONGEST_HEADLINE = 32;
const SURE = 0.8;

/**
 * @param {Turn} turn
 * @param {boolean} isLast Only the last turn can be corrected, as later ones build on it.
 * @param {Actions} actions
 */
export function card(turn, isLast, actions) {
  const { reply } = turn;
  const isQuery = reply.question === reply.sql;
  const { reason, alternatives = [] } = reply;
  return html(
    "article",
    { class: "turn", tabindex: 0, "data-status": reply.status },
    html("header", {}, html("h3", { class: isQuery && "query" }, reply.question), confidence(reply)),
    ...answer(turn),
    reason &&
      html("p", { class: `reason ${reply.status}` }, html("strong", {}, VERDICTS[reply.status]), reason.message),
    !isQuery && reply.reading && html("p", { class: "reading" }, `Read as: ${reply.reading}`),
    isLast && alternatives.length > 0 && choices(alternatives, actions),
    list(
      "steps detail",
      reply.steps.map((step) => [html("span", {}, step.text), html("b", {}, step.printed)]),
    ),
    list(
      "notes",
      reply.notes.map((note) => [note]),
    ),
    ...footer(turn, isLast && !isQuery, actions),
  );
}

/**
 * @param {string} kind
 * @param {(Node | string)[][]} items
 */
function list(kind, items) {
  return items.length > 0 && html("ul", { class: kind }, ...items.map((item) => html("li", {}, ...item)));
}

/** @param {Reply} reply */
function confidence({ status, confidence, planner }) {
  if (status !== "answered" || confidence === undefined || planner === "user") return null;
  const attributes = {
    class: `confidence ${confidence < SURE ? "low" : ""}`,
    title: "The chance that this reading is the one meant",
  };
  return html("span", attributes, `${Math.floor(confidence * 100)}% sure`);
}

/** @param {Turn} turn */
function answer({ reply: { answer }, result }) {
  if (!answer || !result) return [];
  if (result.rows === 0 || (result.columns.length === 1 && result.rows <= 3)) {
    return [html("p", { class: `value ${answer.text.length > LONGEST_HEADLINE ? "long" : ""}` }, answer.text)];
  }
  const drawn = chart(result, answer.unit);
  if (!drawn) return table(result);
  if (drawn.showsValues) return [drawn.element];
  return [
    drawn.element,
    html("details", { class: "detail" }, html("summary", { class: "soft" }, "Values"), ...table(result)),
  ];
}

/** @param {Result} result */
function table({ columns, values, printed, rows }) {
  const aligned = columns.map((_, column) => ({
    class: values.some((row) => typeof row[column] === "number") && "number",
  }));
  const head = html("tr", {}, ...columns.map((name, column) => html("th", aligned[column], name)));
  const body = printed.map((row) => html("tr", {}, ...row.map((cell, column) => html("td", aligned[column], cell))));
  return [
    html(
      "div",
      { class: "result", tabindex: 0 },
      html("table", {}, html("thead", {}, head), html("tbody", {}, ...body)),
    ),
    rows > printed.length &&
      html("small", {}, `The first ${printed.length} of ${counted(rows, "row")}. An export has them all.`),
  ];
}

/**
 * @param {Alternative[]} alternatives
 * @param {Actions} actions
 * @param {string} [current] The reading in use, which is not offered.
 */
function choices(alternatives, actions, current) {
  const choice = (/** @type {Alternative} */ { reading, answer }, /** @type {number} */ alternative) =>
    reading !== current &&
    html(
      "button",
      { click: () => actions.correctReading({ kind: "pick", alternative }) },
      html("span", {}, reading),
      html("b", {}, answer.text),
    );
  return html("div", { class: "choices", role: "group", "aria-label": "Readings" }, ...alternatives.map(choice));
}

/**
 * The cited cells, and buttons that each open a panel below.
 * @param {Turn} turn
 * @param {boolean} canCorrect
 * @param {Actions} actions
 */
function footer({ reply, marks, places }, canCorrect, actions) {
  const { reasoning } = reply;
  const panel = html("div", { class: "panel detail", hidden: true });
  const opener = (/** @type {string} */ name, /** @type {() => Promise<Node[]> | Node[]} */ content) => {
    const button = html("button", { class: "quiet", "aria-expanded": "false" }, name);
    const toggle = async () => {
      const opens = button.ariaExpanded === "false";
      for (const other of row.querySelectorAll("[aria-expanded]"))
        other.ariaExpanded = String(opens && other === button);
      if (opens) fill(panel, ...(await content()));
      panel.hidden = !opens;
      panel.scrollIntoView({ block: "nearest" });
    };
    button.addEventListener("click", () => toggle().catch(showProblem));
    return button;
  };
  const cites = marks
    .slice(0, 3)
    .map(({ view, count }) =>
      html(
        "button",
        { class: "cite", title: view, click: () => actions.showCited(view) },
        `${counted(count, "cell")} in ${view.split(/[\\/]/).pop()}`,
      ),
    );
  const row = html(
    "div",
    { class: "actions detail" },
    ...cites,
    places.length > 0 && opener("Evidence", () => places.map((place) => html("p", { class: "reading" }, place))),
    reasoning && opener("Reasoning", () => labelledSteps(reasoning)),
    reply.sql && opener("SQL", () => [html("pre", {}, reply.sql)]),
    canCorrect && opener("Fix reading", () => corrector(reply, actions)),
  );
  return [row, panel];
}

/** @param {Reasoning} reasoning */
function labelledSteps({ composition, steps }) {
  const lines = steps.map(({ kind, text }) => html("p", { class: "reading" }, html("b", {}, kind), ` ${text}`));
  return composition ? [...lines, html("p", { class: "reading" }, `Composed by ${composition}.`)] : lines;
}

/**
 * @param {Reply} reply
 * @param {Actions} actions
 */
async function corrector(reply, actions) {
  const others = reply.alternatives ? [] : await api.alternatives();
  const sql = html(
    "textarea",
    { rows: 5, spellcheck: "false", "aria-label": "SQL", required: true },
    reply.sql ?? "SELECT ",
  );
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    actions.correctReading({ kind: "sql", sql: sql.value });
  };
  return [
    html(
      "p",
      { class: "reading" },
      "Pick another reading or edit the SQL. It is remembered for this question about any year or entity.",
    ),
    choices(others, actions, reply.reading),
    html("form", { submit }, sql, html("button", { class: "primary" }, "Run and remember")),
  ];
}
