// Calls to the HTTP API, which lies one level above the page.

import {address} from './address.js';

const TOKEN_KEY = `runwire token ${location.pathname}`;

export const session = {
  /** Set once the API has asked for a token, or refused the one that it got. */
  refused: false,
  get token() { return sessionStorage.getItem(TOKEN_KEY) ?? ''; },
  set token(value) {
    // fetch throws on a header that is not ASCII, and a pasted token may bring a BOM or line breaks.
    sessionStorage.setItem(TOKEN_KEY, value.replace(/^\s*Bearer\s+|[^!-~]/gi, ''));
    this.refused = false;
  },
};

export class Problem extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get passing() { return [0, 408, 429].includes(this.status) || this.status >= 500; }
}

/** Two handlers for a promise's catch, which each let one kind of Problem go. */
export function unlessMissing(error) {
  if (error.status !== 404) throw error;
}

export function unlessPassing(error) {
  if (!error.passing) throw error;
}

/** A template tag that escapes each value, as in path`/runs/${name}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const runPath = (run, rest) => path`/runs/${run.name}/` + rest + path`?uid=${run.uid}`;

export async function request(target, {body, accept = 'application/json', signal, method = 'GET'} = {}) {
  const {token} = session;
  const headers = {Accept: accept};
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body) headers['Content-Type'] = 'application/json';
  let response;
  try {
    response = await fetch(path`../v1/namespaces/${address.namespace}` + target, {method, headers, signal, body: body && JSON.stringify(body), cache: 'no-store'});
  } catch {
    throw new Problem(0, 'runwire does not answer.');
  }
  if (response.ok) return response;
  if (response.status === 401 && token === session.token) session.refused = true;
  const problem = await response.json().catch(() => null);
  throw new Problem(response.status, problem?.detail ?? `The server answered with status ${response.status}.`);
}

export const get = async (target, signal) => (await request(target, {signal})).json();

export const post = (target, body, accept) => request(target, {method: 'POST', body, accept});

/** Yields the pages of a list, the latest first. */
export async function* pages(target, signal) {
  for (let before = ''; before !== undefined;) {
    const answer = await get(target + path`?before=${before}`, signal);
    yield answer;
    before = answer.page.cursor;
  }
}

export const pause = milliseconds => new Promise(resume => setTimeout(resume, milliseconds));
