// The changed files as a tree of folders.

import {visible} from '../text/format.js';
import {byID, el} from './dom.js';
import {icon} from './icons.js';
import {lineCounts, opBadge} from './parts.js';
import {Rows} from './rows.js';
import {redraw} from './screen.js';

const MAX_INDENT = 12;

const viewport = byID('tree');
const rows = new Rows(viewport, 26);
const folded = new Set();

let files, entries = [], selected, cursor, choose;

/** A folder's path ends in a slash. Files must be in order of their paths. */
function listEntries() {
  const listed = [];
  let previous = '';
  for (const file of files) {
    let depth = 0, start = 0, hidden = false;
    for (let end; !hidden && (end = file.path.indexOf('/', start) + 1); start = end, depth++) {
      const path = file.path.slice(0, end);
      if (!previous.startsWith(path)) listed.push({path, depth, name: path.slice(start, -1)});
      hidden = folded.has(path);
    }
    if (!hidden) listed.push({path: file.path, depth, name: file.path.slice(start), file});
    previous = file.path;
  }
  return listed;
}

function toggle(path) {
  if (!folded.delete(path)) folded.add(path);
  entries = listEntries();
}

function moveTo(index) {
  const entry = entries[index];
  if (!entry) return;
  cursor = entry.path;
  rows.reveal(index);
  if (entry.file) choose(entry.path);
  redraw();
}

viewport.onkeydown = event => {
  const index = entries.findIndex(entry => entry.path === cursor), entry = entries[index];
  const isFolder = entry && !entry.file, isFolded = folded.has(cursor);
  const moves = {
    ArrowDown: () => moveTo(index + 1),
    ArrowUp: () => moveTo(index - 1),
    Home: () => moveTo(0),
    End: () => moveTo(entries.length - 1),
    ArrowRight: () => isFolded ? toggle(cursor) : isFolder && moveTo(index + 1),
    ArrowLeft: () => isFolder && !isFolded ? toggle(cursor) : moveTo(entries.findLastIndex((other, i) => i < index && other.depth < entry.depth)),
    Enter: () => isFolder ? toggle(cursor) : byID('diff').focus(),
  };
  if (!moves[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  moves[event.key]();
  redraw();
};

function entryView(index) {
  const {path, depth, name, file} = entries[index];
  const onclick = () => {
    if (!file) toggle(path);
    moveTo(index);
  };
  return el('div', {
    key: path, id: path === cursor && 'tree-cursor', class: 'entry', role: 'treeitem', title: path, onclick,
    style: `padding-left: ${12 + 14 * Math.min(depth, MAX_INDENT)}px`,
    'aria-level': depth + 1, 'aria-selected': String(path === selected), 'aria-expanded': !file && String(!folded.has(path)),
  }, file ? opBadge(file.op) : icon('chevron'), el('span', {class: 'name'}, visible(name)), file && lineCounts(file));
}

export function drawTree(current, selectedPath, onChoose) {
  choose = onChoose;
  if (current !== files) {
    files = current;
    entries = listEntries();
  }
  rows.count = entries.length;
  if (selectedPath !== selected) {
    cursor = selected = selectedPath;
    rows.reveal(Math.max(0, entries.findIndex(entry => entry.path === selected)));
  }
  rows.draw(entryView, entries, selected, cursor);
}
