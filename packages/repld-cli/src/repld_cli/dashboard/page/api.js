// Requests to the dashboard's server, with the token.

import { KERNEL } from "./place.js";

export class Unauthorized extends Error {}
export class Unreachable extends Error {}

/** Moves the token out of the address bar. Session storage is private to this port, as a cookie is not. */
export function adoptToken() {
  if (location.hash.length > 1) {
    sessionStorage.setItem("token", location.hash.slice(1));
    history.replaceState(null, "", location.pathname + location.search);
  }
}

async function request(path, options) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}`, Kernel: encodeURIComponent(KERNEL) };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw new Unreachable("The dashboard's server is not answering.");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const reason = isJson ? (await response.json()).error : `The server said ${response.status}; see its terminal.`;
  throw new (response.status === 401 ? Unauthorized : Error)(reason);
}

export const get = async (path, signal) => (await request(path, { signal })).json();
export const getBlob = async (path) => (await request(path)).blob();
export const post = async (path, body = {}) =>
  (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
