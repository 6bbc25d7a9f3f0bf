// Wires the page together.

/** @import { Actions } from "./turn.js" */
import * as api from "./api.js";
import { lightSelected, loadTurns, turnCount } from "./conversation.js";
import { byId, counted, fill, html, showProblem, twoWaySwitch } from "./dom.js";
import { drawReading } from "./reading.js";
import { setViews, step } from "./source.js";

// "Select the rows where…" is English, so SQL needs capitals, a star or a call as well.
const SQL =
  /^(SELECT\s|WITH\s|[Ss]elect\s.*[*("].*\sfrom\s|select\s[\w\s,.]+\sfrom\s\w+\s*($|;|where\s.*[=<>]|group by|order by|limit)|with\s\w+\sas\s*\()/s;

const question = /** @type {HTMLTextAreaElement} */ (byId("question"));
const files = /** @type {HTMLInputElement} */ (byId("files"));
const showSource = twoWaySwitch("show-conversation", "show-source", (source) => {
  document.body.dataset.pane = source ? "source" : "conversation";
});

/** @type {Actions} */
const actions = {
  showCited(view) {
    showSource(true);
    lightSelected(view);
  },
  correctReading: (correction) =>
    working("Answering again…", async () => {
      await api.correct(correction);
      await loadSources(false);
      await loadTurns(turnCount() - 1, actions);
      question.focus();
    }),
};

let queue = Promise.resolve();

/**
 * Does one piece of work at a time, and shows what goes wrong.
 * @param {string} label
 * @param {() => Promise<unknown>} work
 */
function working(label, work) {
  const setBusy = (/** @type {boolean} */ busy) => {
    byId("pending").hidden = byId("stop").hidden = !busy;
    byId("ask").hidden = busy;
    document.body.ariaBusy = String(busy);
  };
  queue = queue.then(async () => {
    showProblem(null);
    setBusy(true);
    fill(byId("pending"), label).scrollIntoView({ block: "nearest" });
    await work().catch(showProblem);
    setBusy(false);
  });
}

/** @param {boolean} haveChanged Whether there may be other files than before. */
async function loadSources(haveChanged) {
  const sources = await api.sources();
  if (haveChanged) setViews(sources.views);
  if (sources.views.length === 0) showSource(true);
  drawReading(sources, (correction) =>
    working("Saving…", () => api.correct(correction).finally(() => loadSources(false))),
  );
  fill(byId("suggestions"), ...sources.suggestions.map((text) => html("button", { click: () => ask(text) }, text)));
}

/** @param {string} text */
function ask(text) {
  question.focus();
  working(text, async () => {
    await (SQL.test(text) ? api.query(text) : api.ask(text)).catch((problem) => {
      question.value ||= text;
      throw problem;
    });
    await loadTurns(turnCount(), actions);
  });
}

/** @param {File[]} chosen */
function upload(chosen) {
  if (chosen.length === 0) return;
  showSource(false);
  working(`Reading ${counted(chosen.length, "file")}…`, async () => {
    await api.upload(chosen);
    await loadTurns(0, actions);
    await loadSources(true);
    question.focus();
  });
}

/** @param {string} format */
async function download(format) {
  const href = URL.createObjectURL(await api.exported(format));
  html("a", { href, download: format === "json" ? "conversation.json" : `answers.${format}` }).click();
  URL.revokeObjectURL(href);
}

function wireComposer() {
  const form = /** @type {HTMLFormElement} */ (byId("composer"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = question.value.trim();
    question.value = "";
    if (text) ask(text);
  });
  question.addEventListener("keydown", (event) => {
    if (event.key === "ArrowUp" && !question.value)
      /** @type {HTMLElement | null} */ (byId("turns").lastElementChild)?.focus();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  byId("stop").addEventListener("click", () => api.cancel().catch(showProblem));
}

function wireFiles() {
  for (const id of ["add-files", "choose-files"]) byId(id).addEventListener("click", () => files.click());
  files.addEventListener("change", () => {
    upload([...(files.files ?? [])]);
    files.value = "";
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    upload([...event.dataTransfer.files]);
  });
}

function wireTools() {
  for (const button of byId("export").querySelectorAll("button")) {
    button.addEventListener("click", () => {
      byId("export").hidePopover();
      working("Exporting…", () => download(button.dataset.format ?? ""));
    });
  }
  byId("restart").addEventListener("click", () =>
    working("Starting again…", () => api.forgetTurns().then(() => loadTurns(0, actions))),
  );
  byId("problem").addEventListener("click", () => showProblem(null));
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const isDark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
  });
}

function wireKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") showProblem(null);
    const isTyping =
      event.target instanceof Element && event.target.matches("textarea, select, input:not([type=checkbox])");
    const act = { "/": () => question.focus(), n: () => step(1), p: () => step(-1) }[event.key];
    if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}

wireComposer();
wireFiles();
wireTools();
wireKeys();
working("Opening…", async () => {
  await api.open();
  await loadSources(true);
  await loadTurns(0, actions);
  question.focus();
});
