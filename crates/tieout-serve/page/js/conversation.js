// The list of turns, and which one is selected.

/** @import { Turn } from "./types.js" */
/** @import { Actions } from "./turn.js" */
import * as api from "./api.js";
import { byId, fill } from "./dom.js";
import { light } from "./source.js";
import { card } from "./turn.js";

/** @type {Turn[]} */
let turns = [];
const list = byId("turns");

export const turnCount = () => turns.length;

/**
 * Fetches the turns from this one on, and selects the last.
 * @param {number} from
 * @param {Actions} actions
 */
export async function loadTurns(from, actions) {
  turns = [...turns.slice(0, from), ...(await api.turns(from))];
  // The turn before them is drawn again, as it can no longer be corrected.
  const kept = Math.max(from - 1, 0);
  const cards = turns.slice(kept).map((turn, index) => card(turn, kept + index === turns.length - 1, actions));
  fill(list, ...[...list.children].slice(0, kept), ...cards);
  byId("welcome").hidden = turns.length > 0;
  byId("export-button").toggleAttribute("disabled", turns.length === 0);
  select(turns.length - 1);
  list.lastElementChild?.scrollIntoView({ block: "start" });
}

/** @param {number} index */
function select(index) {
  [...list.children].forEach((card, other) => (card.ariaCurrent = String(other === index)));
  light(turns[index]?.marks ?? []);
}

/** @param {Event} event */
function selectTarget({ target }) {
  const card = target instanceof Element && target.closest(".turn");
  if (card && card.ariaCurrent !== "true") select([...list.children].indexOf(card));
}

/** @param {string} view */
export function lightSelected(view) {
  light(turns[[...list.children].findIndex((card) => card.ariaCurrent === "true")].marks, view);
}

list.addEventListener("click", selectTarget);
// A click selects once it ends. Selecting as it takes the focus would move the cards under the pointer.
list.addEventListener("keyup", selectTarget);
list.addEventListener("keydown", (event) => {
  if (!(event.target instanceof HTMLElement) || !event.target.matches(".turn")) return;
  const { previousElementSibling, nextElementSibling } = event.target;
  const next = { ArrowUp: previousElementSibling, ArrowDown: nextElementSibling ?? byId("question") }[event.key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
});
