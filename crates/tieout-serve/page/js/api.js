// Talks to the server about this tab's conversation.

/** @import { Alternative, Report, Rows, Sources, Turn } from "./types.js" */

// The token comes in the fragment, which no request or log carries.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
}

let id = sessionStorage.getItem("conversation");

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
async function send(method, path, body) {
  const headers = new Headers();
  const token = sessionStorage.getItem("token");
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const isJson = body !== undefined && !(body instanceof FormData);
  if (isJson) headers.set("Content-Type", "application/json");
  const response = await fetch(path, { method, headers, body: isJson ? JSON.stringify(body) : body }).catch(() => {
    throw new Error("The server does not answer. Is tieout serve still running?");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ message: response.statusText }));
  throw new Error(problem.message);
}

const get = async (/** @type {string} */ path) => (await send("GET", path)).json();
const conversation = () => `/api/conversations/${id}`;

/** Goes on with the conversation from before a reload, or else starts one. */
export async function open() {
  if (id && (await send("GET", conversation()).catch(() => null))) return;
  id = String((await (await send("POST", "/api/conversations")).json()).id);
  sessionStorage.setItem("conversation", id);
}

export const forgetTurns = () => send("DELETE", `${conversation()}/turns`);
export const cancel = () => send("POST", `${conversation()}/cancel`);
export const ask = (/** @type {string} */ question) => send("POST", `${conversation()}/ask`, { question });
export const query = (/** @type {string} */ sql) => send("POST", `${conversation()}/sql`, { sql });
export const correct = (/** @type {object} */ correction) => send("POST", `${conversation()}/corrections`, correction);

/** @returns {Promise<Alternative[]>} */
export const alternatives = () => get(`${conversation()}/alternatives`);

/** @returns {Promise<Sources>} */
export const sources = () => get(`/workbench/${id}/sources`);

/** @type {(from: number) => Promise<Turn[]>} */
export const turns = (from) => get(`/workbench/${id}/turns?from=${from}`);

/** @type {(view: string, start: number, count: number) => Promise<Rows | Report>} */
export const view = (view, start, count) =>
  get(`/workbench/${id}/view?${new URLSearchParams({ view, start: String(start), count: String(count) })}`);

/** @param {File[]} files */
export function upload(files) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return send("POST", `${conversation()}/files`, form);
}

/** @param {string} format */
export async function exported(format) {
  return (await send("GET", `${conversation()}/export?format=${format}`)).blob();
}
