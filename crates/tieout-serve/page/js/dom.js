// Builds elements. Text is only ever added as text nodes, so nothing from a source or a user becomes markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child != null));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}`);
  return element;
}

/**
 * Wires up two buttons of which one is pressed.
 * @param {string} firstId
 * @param {string} secondId
 * @param {(second: boolean) => void} changed
 * @returns {(second: boolean) => void} Presses one.
 */
export function twoWaySwitch(firstId, secondId, changed) {
  const press = (/** @type {boolean} */ second) => {
    byId(firstId).ariaPressed = String(!second);
    byId(secondId).ariaPressed = String(second);
    changed(second);
  };
  byId(firstId).addEventListener("click", () => press(false));
  byId(secondId).addEventListener("click", () => press(true));
  return press;
}

/** @param {unknown} problem An error to show, or null to show none. */
export function showProblem(problem) {
  const alert = byId("problem");
  alert.hidden = problem === null;
  alert.textContent = problem instanceof Error ? problem.message : String(problem ?? "");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
