// Every version of every file that a run has changed, so that the workspace can be shown at any event.

import {FileDiff, splitPatch} from '../text/gitdiff.js';
import {countUpTo} from './search.js';

const OMITTED = {
  'secret': 'it holds the value of a Secret',
  'unreadable': 'it cannot be read',
  'too-large': 'it is too large',
  'invalid-path': 'git refuses its name',
  'node-modules': 'it is in a node_modules that the repository does not have',
};
const NO_LIVE_DIFF = 'No live diff: fileEvents.diff is off, or git ignores this file.';

const relative = path => path.replace(/^\/workspace\//, '');

export class FileHistory {
  /** Each is {at, path, file}, in order. A file that is back at the baseline is null. */
  changes = [];
  /** The final patch, as {at, files}. */
  patch;
  #byPath = new Map();

  touch(at, absolute, op) {
    const path = relative(absolute);
    const last = this.#byPath.get(path)?.at(-1);
    if (last?.hasDiff) return; // the next event has this one's diff
    const isNew = last?.file?.op === 'create';
    const file = isNew && op === 'delete' ? null : FileDiff.note(path, isNew ? 'create' : op, NO_LIVE_DIFF);
    this.#record({at, path, file});
  }

  setDiff(at, absolute, diff) {
    const path = relative(absolute);
    const change = {at, path, file: diff ? new FileDiff(path, diff) : null, hasDiff: true};
    const last = this.changes.at(-1);
    if (last?.path === path && !last.hasDiff) Object.assign(last, change, {at: last.at});
    else this.#record(change);
  }

  setPatch(at, diff, omitted = []) {
    const files = splitPatch(diff);
    for (const {path, reason} of omitted) files.set(path, FileDiff.note(path, 'omitted', `Left out of the patch: ${OMITTED[reason] ?? reason}.`));
    this.patch = {at, files, empty: !diff};
  }

  #record(change) {
    this.changes.push(change);
    if (!this.#byPath.has(change.path)) this.#byPath.set(change.path, []);
    this.#byPath.get(change.path).push(change);
  }

  /** Brings files, a map by path, from the start of the run to the given event. */
  advance(files, at) {
    for (const [path, versions] of this.#byPath) {
      const version = versions[countUpTo(versions, at) - 1];
      if (version?.file) files.set(path, version.file);
      else if (version) files.delete(path);
    }
  }
}

/** The changed files after an event of the last of the given turns, where base holds those before the first. */
export function filesAt(turns, at, base) {
  const upTo = index => index === turns.length - 1 ? at : Infinity;
  const settled = turns.findLastIndex((turn, index) => turn.files.patch?.at <= upTo(index));
  const files = new Map(settled < 0 ? base : turns[settled].files.patch.files);
  for (let index = settled + 1; index < turns.length; index++) {
    // A run that ended with no patch lost its pod, and its edits with it.
    if (index === turns.length - 1 || !turns[index].ended) turns[index].files.advance(files, upTo(index));
  }
  return files;
}
