// How the sources were read, with the controls that correct it.

/** @import { Column, Sources, Table } from "./types.js" */
import { byId, counted, fill, html } from "./dom.js";

/** @typedef {(correction: object) => void} Correct */

const ROLES = ["measure", "category", "identifier", "flag", "year", "quarter", "month", "day"];
// The columns of other shapes are tieout's own, or follow another table's.
const OWN_COLUMNS = ["records", "history"];
const WAYS_TO_ADD = ["flow", "balance", "rate", "running_total"];

/**
 * @param {Sources} sources
 * @param {Correct} correct
 */
export function drawReading({ tables, keys, skipped, corrections }, correct) {
  const focused = document.activeElement?.closest("#reading [aria-label]")?.ariaLabel;
  const joins = keys.map((key) => `${key.table}.${key.column} → ${key.target_table}.${key.target_column}`);
  const pane = fill(
    byId("reading"),
    ...tables.map((table) => tableSection(table, correct)),
    listSection("Keys", joins),
    listSection("Not read", skipped),
    correctionsSection(corrections, correct),
  );
  if (focused) /** @type {HTMLElement | null} */ (pane.querySelector(`[aria-label="${CSS.escape(focused)}"]`))?.focus();
}

const bullets = (/** @type {string[]} */ items) => html("ul", {}, ...items.map((item) => html("li", {}, item)));

/**
 * @param {string} title
 * @param {string[]} items
 */
function listSection(title, items) {
  return items.length > 0 && html("section", {}, html("h3", {}, title), bullets(items));
}

/**
 * @param {Table} table
 * @param {Correct} correct
 */
function tableSection(table, correct) {
  const head = html(
    "tr",
    {},
    ...["Column", "Type", "Role", "Unit", "Adds up as", "Values"].map((name) => html("th", {}, name)),
  );
  const rows = table.columns.map((column) => columnRow(table, column, correct));
  const columns = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
  return html(
    "section",
    {},
    html("h3", {}, table.name, html("small", {}, `${counted(table.rows, "row")} from ${table.source}`)),
    bullets([...table.remarks, ...table.cautions]),
    OWN_COLUMNS.includes(table.shape)
      ? columns
      : html("details", {}, html("summary", { class: "soft" }, "Columns for SQL"), columns),
  );
}

/**
 * @param {Table} table
 * @param {Column} column
 * @param {Correct} correct
 */
function columnRow(table, column, correct) {
  /** @type {(field: string) => import("./dom.js").Attributes} */
  const control = (field) => ({
    "aria-label": `${field.replace("_", " ")} of ${column.name} in ${table.name}`,
    disabled: !OWN_COLUMNS.includes(table.shape),
    change: (event) => correct({ kind: "column", table: table.name, name: column.name, [field]: event.target.value }),
  });
  /** @type {(field: string, choices: string[], chosen: string) => Node} */
  const select = (field, choices, chosen) =>
    html(
      "select",
      control(field),
      ...choices.map((value) => html("option", { value, selected: value === chosen }, value.replace("_", " "))),
    );
  const isRange = !["text", "boolean"].includes(column.type) && column.min !== null;
  const values =
    (isRange ? `${column.min} to ${column.max}` : column.examples.join(", ")) +
    (column.missing ? ` (${column.missing} missing)` : "");
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, column.name),
    html("td", {}, column.type),
    html("td", {}, select("role", ROLES, column.role)),
    html("td", {}, column.role === "measure" && html("input", { ...control("unit"), value: column.unit })),
    html("td", {}, column.adds_up && select("adds_up", WAYS_TO_ADD, column.adds_up)),
    html("td", { class: "soft", title: values }, values),
  );
}

/**
 * @param {Sources["corrections"]} corrections
 * @param {Correct} correct
 */
function correctionsSection({ file, terms, readings }, correct) {
  /** @type {(name: string, meaning: string) => Node} */
  const entry = (name, meaning) => {
    const forget = { class: "quiet", "aria-label": `Forget ${name}`, click: () => correct({ kind: "forget", name }) };
    return html("li", {}, html("b", {}, name), ` = ${meaning}`, html("button", forget, "Forget"));
  };
  const name = html("input", { name: "name", "aria-label": "Term", placeholder: "net revenue", required: true });
  const meaning = html("input", {
    name: "meaning",
    "aria-label": "Meaning",
    placeholder: "sales - refunds",
    required: true,
  });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    correct({ kind: "term", name: name.value, meaning: meaning.value });
  };
  return html(
    "section",
    {},
    html("h3", {}, "Your terms and readings", file && html("small", {}, `kept in ${file}`)),
    html(
      "ul",
      {},
      ...Object.entries(terms).map(([name, meaning]) => entry(name, meaning)),
      ...readings.map(({ question, reading, sql }) => entry(question, reading ?? sql)),
    ),
    html("form", { submit }, name, "=", meaning, html("button", {}, "Define")),
  );
}
