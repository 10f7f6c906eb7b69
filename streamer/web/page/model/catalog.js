// A namespace's Sandboxes, and the threads of one of them.

import {get, pages, path, unlessMissing} from '../api.js';

export class Catalog {
  /** Undefined until they are listed. */
  sandboxes;
  threads = [];
  hasMore = false;
  #sandbox;
  #pages = 1;

  constructor(namespace) {
    this.namespace = namespace;
  }

  /** Whether the chosen Sandbox is known not to exist. Its threads may remain. */
  get lacksSandbox() { return Boolean(this.#sandbox) && this.sandboxes?.every(({name}) => name !== this.#sandbox) === true; }

  select(sandbox) {
    if (sandbox === this.#sandbox) return;
    Object.assign(this, {threads: [], hasMore: false});
    this.#sandbox = sandbox;
    this.#pages = 1;
  }

  async refresh() {
    const [{sandboxes}] = await Promise.all([get('/sandboxes'), this.#sandbox && this.#listThreads(this.#sandbox).catch(unlessMissing)]);
    this.sandboxes = sandboxes;
  }

  showMore() {
    this.#pages++;
    return this.refresh();
  }

  async #listThreads(sandbox) {
    const threads = new Map();
    let count = 0, hasMore;
    for await (const answer of pages(path`/sandboxes/${sandbox}/threads`)) {
      for (const thread of answer.threads) threads.set(thread.id, thread);
      hasMore = answer.page.truncated;
      if (++count >= this.#pages) break;
    }
    if (sandbox === this.#sandbox) Object.assign(this, {threads: [...threads.values()], hasMore});
  }
}
