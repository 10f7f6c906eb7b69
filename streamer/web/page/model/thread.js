// A thread's turns, kept current, and what a person can do to them.

import {Problem, pages, path, post, runPath, unlessMissing} from '../api.js';
import {splitPatch} from '../text/gitdiff.js';
import {archivedEvents, fetchPatch} from './archive.js';
import {filesAt} from './files.js';
import {NDJSON, followLog, readLines} from './log.js';
import {Turn} from './turn.js';

const TURNS_AT_A_TIME = 10;
// Over HTTP/1.1 a browser opens six connections to a host, for all its tabs.
const STREAMS = 2;

const randomID = () => Array.from(crypto.getRandomValues(new Uint8Array(8)), byte => byte.toString(16).padStart(2, '0')).join('');

export class Thread {
  turns = [];
  /** Whether the thread has runs before the first of turns. */
  hasEarlier = false;
  #base = new Map();
  #baseRun;
  #wanted = TURNS_AT_A_TIME;
  #reading = new Set();
  #unsent;
  #closed = new AbortController();

  /** With no id, it is a new thread. */
  constructor(sandbox, id, changed) {
    Object.assign(this, {sandbox, changed, id: id || `web-${randomID()}`, isNew: !id, loaded: !id});
    this.path = path`/sandboxes/${sandbox}/threads/${this.id}`;
  }

  close() { this.#closed.abort(); }

  /** The turn that is at work, or next in line. */
  get active() { return this.turns.find(turn => !turn.ended && !turn.run.finishedAt); }

  /** Whether the thread's past is still being read. */
  get catchingUp() { return !this.loaded || this.turns.some(turn => turn.behind || !turn.ended && !turn.problem && turn.run.finishedAt); }

  /** The turns that are fit to be drawn. */
  get shown() { return this.turns.filter(turn => !turn.behind); }

  filesAt(turn, at) {
    const {shown} = this;
    return filesAt(shown.slice(0, shown.indexOf(turn) + 1), at, this.#base);
  }

  async refresh() {
    const runs = await this.#listRuns();
    const known = new Map(this.turns.map(turn => [turn.run.uid, turn]));
    const firstKnown = runs.findIndex(run => known.has(run.uid));
    const first = Math.max(0, Math.min(runs.length - this.#wanted, firstKnown < 0 ? Infinity : firstKnown));
    const listed = runs.slice(first).map(run => Object.assign(known.get(run.uid) ?? new Turn(run), {run}));
    // A run that was just started here may not be listed yet.
    this.turns = [...listed, ...this.turns.filter(turn => !listed.includes(turn) && !turn.run.startedAt)];
    this.#wanted = Math.max(this.#wanted, listed.length);
    Object.assign(this, {hasEarlier: first > 0, loaded: true});
    for (const turn of this.turns) if (turn.problem?.passing) turn.problem = undefined;
    this.#read();
    await this.#loadBase(runs.slice(0, first).findLast(run => run.changes));
  }

  async #listRuns() {
    const runs = [];
    try {
      for await (const page of pages(`${this.path}/runs`, this.#closed.signal)) {
        if (runs.unshift(...page.runs) > this.#wanted) break;
      }
    } catch (error) {
      unlessMissing(error); // a thread exists only from its first run
    }
    return runs;
  }

  async #loadBase(run) {
    if (run?.uid === this.#baseRun) return;
    this.#base = splitPatch(run && await fetchPatch(run, this.#closed.signal) || '');
    this.#baseRun = run?.uid;
  }

  showEarlier() {
    this.#wanted += TURNS_AT_A_TIME;
    return this.refresh();
  }

  /** Reads the active turn first, then those that have ended from the latest back, then those in line. */
  #read() {
    const order = [this.active, ...this.turns.filter(turn => turn.run.finishedAt).reverse(), ...this.turns];
    for (const turn of order) {
      if (this.#closed.signal.aborted || this.#reading.size >= STREAMS) break;
      if (!turn || turn.ended || turn.problem || this.#reading.has(turn)) continue;
      this.#reading.add(turn);
      this.#readTurn(turn).catch(problem => { turn.problem = problem; }).then(() => {
        this.#reading.delete(turn);
        this.#read();
      });
    }
    this.changed();
  }

  async #readTurn(turn) {
    try {
      await followLog(turn, this.#closed.signal, this.changed);
    } catch (error) {
      if (error.status !== 410) throw error;
      const told = Object.assign(new Turn(turn.run), {archived: true});
      for (const event of await archivedEvents(this.path, turn.run, this.#closed.signal)) told.apply(event);
      this.turns = this.turns.map(other => other === turn ? told : other);
    }
  }

  /** Starts a run. Sent again after a failure, the same prompt has the same id, and so runs once. */
  async send(prompt) {
    if (this.#unsent?.prompt !== prompt) this.#unsent = {prompt, runId: randomID()};
    const {runId} = this.#unsent;
    const messages = [{id: `${runId}-prompt`, role: 'user', content: prompt}];
    const response = await post(path`/sandboxes/${this.sandbox}/chat`, {threadId: this.id, runId, messages}, NDJSON);
    const run = {name: response.headers.get('Runwire-Run'), uid: response.headers.get('Runwire-Uid')};
    if (!run.name) throw await refusal(response);
    this.#unsent = undefined;
    response.body.cancel();
    if (!this.turns.some(turn => turn.run.uid === run.uid)) this.turns.push(new Turn(run));
    this.#read();
  }
}

/** The chat endpoint tells of a prompt that it refuses as of a run that failed. */
async function refusal(response) {
  let last;
  for await (const lines of readLines(response)) last = lines.at(-1) ?? last;
  return new Problem(400, last && JSON.parse(last).chunk.message || 'The run was not started.');
}

export async function stop(turn) {
  await post(runPath(turn.run, 'cancel'));
  turn.stopping = true;
}

export async function answer(call, body) {
  const {turn, question} = call;
  await post(runPath(turn.run, path`answers/${question.id}`), body);
  turn.noteAnswer(call, question);
}
