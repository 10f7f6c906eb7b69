// The changed files, as they are or as they were at the slider's event.

import {address, amend} from '../address.js';
import {request, runPath} from '../api.js';
import {countUpTo} from '../model/search.js';
import {count} from '../text/format.js';
import {drawDiff} from './diff.js';
import {byID, el, render} from './dom.js';
import {icon} from './icons.js';
import {lineCounts} from './parts.js';
import {action} from './screen.js';
import {drawTimeline} from './timeline.js';
import {drawTree} from './tree.js';

let shown, files = [], totals = {};
/** The file that was chosen by hand. Until there is one, the diff follows the agent. */
let chosen;
/** Set while a person scrolls the diff, so that the agent's next edit does not take it away. */
let reading = false;

for (const type of ['wheel', 'touchmove', 'keydown', 'pointerdown']) byID('diff').addEventListener(type, () => { reading = true; }, {passive: true});
for (const type of ['input', 'click']) byID('timeline').addEventListener(type, () => { reading = false; });

function choose(path) {
  chosen = {path, chosen: true};
  amend({file: path});
}

async function download({run}) {
  const patch = await (await request(runPath(run, 'patch'))).blob();
  const href = URL.createObjectURL(patch);
  el('a', {href, download: `${run.name}.patch`}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Keeps the same list while nothing has changed, which spares the views their work. */
function update(byPath) {
  if (byPath.size === files.length && files.every(file => byPath.get(file.path) === file)) return;
  files = [...byPath.values()].sort((a, b) => a.path < b.path ? -1 : 1);
  totals = {added: 0, removed: 0};
  for (const {added, removed} of files) {
    totals.added += added;
    totals.removed += removed;
  }
}

function whyEmpty(thread, moment) {
  if (moment) return 'Nothing had changed at this event.';
  return thread.turns.length && !thread.active ? 'No file has changed.' : 'Files show up here as the agent changes them.';
}

/** Returns the number of changed files. */
export function drawWorkspace(thread, moment) {
  if (thread !== shown) [shown, reading] = [thread, false];
  const {turn, at} = moment ?? {turn: thread.shown.find(other => other === thread.active) ?? thread.shown.at(-1), at: Infinity};
  update(thread.filesAt(turn, at));
  const change = turn?.files.changes[countUpTo(turn.files.changes, at) - 1];
  if (address.file !== chosen?.path) chosen = address.file ? {path: address.file, chosen: true} : undefined;
  const target = chosen ?? (!reading && (moment || thread.active) ? change : undefined);

  const patched = thread.turns.slice(0, moment && thread.turns.indexOf(turn) + 1).findLast(other => other.ended && other.files.patch);
  render(byID('totals'),
    el('h2', {}, files.length ? `${count(files.length, 'file')} changed` : 'Changes'),
    lineCounts(totals),
    moment && el('span', {key: 'past', class: 'pill'}, 'Earlier'),
    el('button', {
      id: 'download', type: 'button', disabled: !patched || patched.files.patch.empty, onclick: action(() => download(patched)),
      title: patched ? `Download the changes up to the end of ${patched.run.name}, for git apply` : 'There is a patch once a run has ended',
    }, icon('download'), 'Patch'));
  byID('workspace').classList.toggle('empty', !files.length);
  render(byID('no-changes'), !thread.catchingUp && whyEmpty(thread, moment));
  drawTimeline(thread, moment, change);
  drawTree(files, target?.path, choose);
  drawDiff(files, target);
  return files.length;
}
