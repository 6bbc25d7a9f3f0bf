// Draws an answer: a line over time, bars for a breakdown, a timeline for tenures.

/** @import { Cell, Result } from "./types.js" */
import { html, svg } from "./dom.js";

const MOST_BARS = 20;
const FEWEST_POINTS = 4;
const DAY = /^\d{4}-\d\d-\d\d/;

/**
 * @param {Result} result
 * @param {string | null} unit
 * @returns {{element: HTMLElement, showsValues: boolean} | null} Null where no chart would help.
 */
export function chart(result, unit) {
  const { values, rows } = result;
  if (rows < 2 || rows > values.length) return null;
  const isSeries = result.columns.length === 2 && values.every(([, value]) => typeof value === "number");
  const times = values.map(([label]) => moment(label));
  if (isSeries && rows >= FEWEST_POINTS && times.every(Number.isFinite) && new Set(times).size === rows) {
    return { element: html("figure", { class: "chart line" }, line(result, times, unit)), showsValues: false };
  }
  if (rows > MOST_BARS) return null;
  if (isSeries) return { element: bars(result), showsValues: true };
  const element = timeline(result);
  return element && { element, showsValues: result.columns.length === 3 };
}

/**
 * The time at which a year, quarter, month or day starts, or NaN.
 * @param {Cell} label
 */
function moment(label) {
  const text = String(label);
  const quarter = /^(\d{4})-Q([1-4])$/.exec(text);
  if (quarter) return Date.UTC(Number(quarter[1]), Number(quarter[2]) * 3 - 3);
  return /^(1[89]|2[01])\d\d($|-\d\d)/.test(text) ? Date.parse(text) : NaN;
}

/**
 * Rows of a label, a bar from `from` to `to`, and a caption.
 * @param {string} kind
 * @param {{label: string, from: number, to: number, caption: string}[]} spans
 */
function spanned(kind, spans) {
  const ends = spans.flatMap(({ from, to }) => [from, to]);
  const low = Math.min(...ends);
  const percent = (/** @type {number} */ length) => `${(100 * length) / (Math.max(...ends) - low || 1)}%`;
  const cells = spans.flatMap(({ label, from, to, caption }) => {
    const bar = html("div", { class: to < from && "negative" });
    bar.style.marginLeft = percent(Math.min(from, to) - low);
    bar.style.width = percent(Math.abs(to - from));
    const track = html("div", { class: "track" }, bar);
    return [html("span", { class: "label", title: label }, label), track, html("span", { class: "number" }, caption)];
  });
  return html("figure", { class: `chart bars ${kind}` }, ...cells);
}

/** @param {Result} result */
function bars({ values, printed }) {
  return spanned(
    "breakdown",
    printed.map(([label, caption], row) => ({ label, caption, from: 0, to: Number(values[row][1]) })),
  );
}

/** @param {Result} result */
function timeline({ columns, values, printed }) {
  const isDays = (/** @type {number} */ column) =>
    values.some((row) => row[column]) && values.every((row) => row[column] === null || DAY.test(String(row[column])));
  const [start, end] = [...columns.keys()].filter(isDays);
  const named = [...columns.keys()].findLast((column) => column < start) ?? [...columns.keys()].find((c) => !isDays(c));
  if (end === undefined || named === undefined || values.some((row) => !row[start])) return null;
  const latest = Math.max(...values.map((row) => moment(row[end] ?? row[start])));
  const spans = values.map((row, index) => ({
    label: printed[index][named],
    from: moment(row[start]),
    to: row[end] ? moment(row[end]) : latest,
    caption: `${printed[index][start]} – ${printed[index][end]}`,
  }));
  return spans.every(({ from, to }) => from <= to) ? spanned("timeline", spans) : null;
}

/**
 * Round values that enclose `low` to `high`.
 * @param {number} low
 * @param {number} high
 */
function ticks(low, high) {
  const rough = (high - low || Math.abs(high) || 1) / 3;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

/**
 * @param {Result} result
 * @param {number[]} times
 * @param {string | null} unit
 */
function line({ values, printed }, times, unit) {
  const [left, right, top, bottom] = [46, 452, 8, 128];
  const points = values
    .map(([, value], row) => ({ time: times[row], value: Number(value), printed: printed[row] }))
    .sort((a, b) => a.time - b.time);
  const [first, last] = [points[0], points[points.length - 1]];
  const levels = ticks(Math.min(...points.map((p) => p.value)), Math.max(...points.map((p) => p.value)));
  const x = (/** @type {number} */ time) => left + ((right - left) * (time - first.time)) / (last.time - first.time);
  const y = (/** @type {number} */ value) =>
    bottom - ((bottom - top) * (value - levels[0])) / (levels[levels.length - 1] - levels[0]);
  const style = unit === "percent" ? "percent" : "decimal";
  const short = new Intl.NumberFormat("en", { style, notation: "compact", maximumSignificantDigits: 4 });
  const rules = levels.flatMap((level) => [
    svg("line", { class: "rule", x1: left, x2: right, y1: y(level), y2: y(level) }),
    svg("text", { x: left - 7, y: y(level) + 4, "text-anchor": "end" }, short.format(level)),
  ]);
  const radius = points.length > 40 ? 0.5 : 2.5;
  const dots = points.map((p) =>
    svg("circle", { cx: x(p.time), cy: y(p.value), r: radius }, svg("title", {}, p.printed.join(": "))),
  );
  return svg(
    "svg",
    {
      viewBox: "0 0 460 148",
      role: "img",
      "aria-label": `From ${first.printed.join(": ")} to ${last.printed.join(": ")}`,
    },
    ...rules,
    svg("polyline", { class: "trend", points: points.map((p) => `${x(p.time)},${y(p.value)}`).join(" ") }),
    ...dots,
    svg("text", { x: left, y: bottom + 17 }, first.printed[0]),
    svg("text", { x: right, y: bottom + 17, "text-anchor": "end" }, last.printed[0]),
  );
}
