// The source pane: a tab for each sheet, table or report, with the selected answer's cells lit.

/** @import { Mark, Rows, View, Viewer } from "./types.js" */
import * as api from "./api.js";
import { byId, counted, fill, html, showProblem, twoWaySwitch } from "./dom.js";
import { Grid, letters, PAGE_ROWS } from "./grid.js";
import { ReportViewer } from "./report.js";

/** @type {View[]} */
let views = [];
/** @type {Mark[]} */
let marks = [];
/** @type {{id: string, viewer: Viewer, isSheet: boolean} | undefined} */
let shown;
let wanted = "";

const onlyCited = /** @type {HTMLInputElement} */ (byId("only-cited"));
const showReading = twoWaySwitch("show-cells", "show-reading", (reading) => {
  byId("reading").hidden = !reading;
  byId("view").hidden = reading;
  drawCited();
});

onlyCited.addEventListener("change", () => show(wanted));
byId("previous-cited").addEventListener("click", () => step(-1));
byId("next-cited").addEventListener("click", () => step(1));

/** @param {View[]} all */
export function setViews(all) {
  const added = all.find((view) => views.every((known) => known.id !== view.id));
  views = all;
  shown = undefined;
  byId("empty").hidden = views.length > 0;
  const first = added ?? views.find((view) => view.id === wanted) ?? views[0];
  if (first) show(first.id);
}

/**
 * Lights what an answer cites.
 * @param {Mark[]} cited
 * @param {string} [view] The view to show, where the answer cites several.
 */
export function light(cited, view) {
  marks = cited;
  if (marks.length > 0) showReading(false);
  const id = view ?? (marks.find((mark) => mark.view === wanted) ?? marks[0])?.view ?? wanted;
  if (id) show(id);
}

/** @param {number} direction */
export function step(direction) {
  shown?.viewer.step(direction);
}

/** @param {string} id */
async function show(id) {
  wanted = id;
  drawTabs();
  try {
    if (shown?.id !== id) await load(id);
  } catch (problem) {
    return showProblem(problem);
  }
  drawCited();
  shown?.viewer.light(currentMark(), onlyCited.checked);
}

/** @param {string} id */
async function load(id) {
  const first = await api.view(id, 0, PAGE_ROWS);
  if (wanted !== id || shown?.id === id) return;
  const fetchRows = (/** @type {number} */ start) => /** @type {Promise<Rows>} */ (api.view(id, start, PAGE_ROWS));
  const viewer = first.kind === "report" ? new ReportViewer(first) : new Grid(first, fetchRows);
  shown = { id, viewer, isSheet: first.kind === "sheet" };
  byId("only-cited-label").hidden = first.kind === "report";
  fill(byId("view"), ...viewer.elements);
}

const currentMark = () => marks.find((mark) => mark.view === shown?.id);

function drawTabs() {
  const hadFocus = byId("views").contains(document.activeElement);
  const tabs = views.map(({ id, name }) => {
    const click = () => {
      showReading(false);
      show(id);
    };
    return html(
      "button",
      { class: marks.some((mark) => mark.view === id) && "cited", title: id, "aria-current": id === wanted, click },
      name,
    );
  });
  fill(byId("views"), ...tabs);
  const current = tabs.find((tab) => tab.ariaCurrent === "true");
  current?.scrollIntoView({ inline: "nearest", block: "nearest" });
  if (hadFocus) current?.focus();
}

function drawCited() {
  const mark = currentMark();
  byId("cited").hidden = !mark || byId("view").hidden;
  if (!mark) return;
  const lit = mark.runs.reduce((sum, { first, last }) => sum + last - first + 1, 0);
  const cut = lit > 0 && lit < mark.count && `, of which the first ${lit.toLocaleString("en")} are lit`;
  const addresses = mark.runs.slice(0, 40).map(({ column, first, last }) => {
    const cell = (/** @type {number} */ row) => letters(column) + (row + 1);
    return first === last ? cell(first) : `${cell(first)}:${cell(last)}`;
  });
  const listed = shown?.isSheet && html("span", { class: "soft" }, ` · ${addresses.join(" ")}`);
  fill(byId("cited-count"), html("b", {}, `${counted(mark.count, "cell")} cited`), cut, listed);
}
