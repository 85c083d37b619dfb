// Asks the server for changes, one poll at a time.

import { get } from "./api.js";

const PAUSE_MS = 100;
const RETRY_MS = 2000;

export class Feed {
  #query;
  #onChanges;
  #onFailure;
  #polling = new AbortController();

  /** `query()` gives the [name, value] pairs that say what the page shows. */
  constructor({ query, onChanges, onFailure }) {
    this.#query = query;
    this.#onChanges = onChanges;
    this.#onFailure = onFailure;
  }

  /** Call this whenever the query would differ. */
  restart() {
    this.#polling.abort();
    this.#polling = new AbortController();
    this.#run(this.#polling.signal);
  }

  async #run(signal) {
    let since = 0;
    while (!signal.aborted) {
      let reply;
      try {
        reply = await this.#poll(since, signal);
      } catch (error) {
        if (!signal.aborted) this.#onFailure(error);
      }
      if (reply && !signal.aborted) this.#onChanges(reply);
      since = reply?.revision ?? 0;
      await new Promise((resolve) => setTimeout(resolve, reply ? PAUSE_MS : RETRY_MS));
    }
  }

  #poll(since, signal) {
    const poll = () => get(`changes?${new URLSearchParams([...this.#query(), ["since", since]])}`, signal);
    // A browser opens six connections to a server at most, so hidden tabs take turns with one.
    return document.hidden ? navigator.locks.request("hidden-poll", { signal }, poll) : poll();
  }
}
