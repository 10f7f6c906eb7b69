// The diffs of all changed files, one after another.

import {countUpTo, countWhile} from '../model/search.js';
import {number, visible} from '../text/format.js';
import {difference, highlight, languageOf} from '../text/highlight.js';
import {byID, el, render} from './dom.js';
import {lineCounts, opBadge} from './parts.js';
import {Rows} from './rows.js';

const MAX_LINE = 2000;
// A file's heading is two rows high, and a blank row follows its lines.
const HEADING_ROWS = 2;
const SIGNS = {added: '+', removed: '−'};

const rows = new Rows(byID('diff'), 20);

let files, lastTarget;
/** Each is {at, file}, in order of paths, where at is the file's first row. */
let sections = [];

const sectionAt = row => sections[countUpTo(sections, row) - 1];

function sectionOf(path) {
  const section = sections[countWhile(sections, ({file}) => file.path < path)];
  return section?.file.path === path ? section : undefined;
}

function layOut() {
  let at = 0;
  sections = files.map(file => {
    const section = {at, file};
    at += HEADING_ROWS + file.length + 1;
    return section;
  });
  rows.count = at;
}

const heading = file => el('div', {class: 'file-heading'}, opBadge(file.op), el('b', {}, visible(file.path)), lineCounts(file));

const column = (lineNumber = '') => String(lineNumber).padStart(5);

function rowView(index) {
  const {at, file} = sectionAt(index);
  const key = `${index - at} ${file.path}`;
  if (index === at) return el('div', {key, class: 'row file'}, heading(file));
  const row = file.rows[index - at - HEADING_ROWS];
  if (!row) return el('div', {key, class: 'row'});
  const clean = text => visible(text.slice(0, MAX_LINE).replace(/\r$/, ''));
  const text = clean(row.text), isCode = row.before || row.after;
  const endsAnew = row.pair !== undefined && row.text.endsWith('\r') && !row.pair.endsWith('\r');
  return el('div', {key, class: `row line ${row.kind}`, 'data-before': column(row.before), 'data-after': `${column(row.after)} ${SIGNS[row.kind] ?? ' '} `},
    isCode ? highlight(text, languageOf(file.path), row.pair && difference(text, clean(row.pair)) || undefined) : text,
    endsAnew && el('mark', {class: 'crlf'}, 'CRLF'),
    row.text.length > MAX_LINE && el('span', {class: 'quiet'}, `… and ${number(row.text.length - MAX_LINE)} more characters`));
}

/** The first row in which a file's diff is not as it was. */
function firstChangedRow(before, after) {
  if (!before || before === after) return 0;
  const index = after.rows.findIndex((row, i) => row.kind !== 'hunk' && row.text !== before.rows[i]?.text);
  return Math.max(0, index);
}

/** Goes to target's path whenever target is another object. Otherwise what is at the top stays there. */
export function drawDiff(current, target) {
  const previous = sectionOf(target?.path)?.file;
  if (current !== files) {
    const {top} = rows, held = sectionAt(top);
    files = current;
    layOut();
    const moved = sectionOf(held?.file.path);
    if (moved && moved.at !== held.at) rows.top = top + moved.at - held.at;
  }
  const section = target !== lastTarget && rows.visible > 0 && sectionOf(target?.path);
  if (section) {
    const row = HEADING_ROWS + (target.chosen ? 0 : firstChangedRow(previous, section.file));
    rows.top = section.at + (row < rows.visible * 0.75 ? 0 : row - rows.visible / 2);
    lastTarget = target;
  }
  const {top} = rows, atTop = sectionAt(top + 1);
  rows.draw(rowView, sections);
  render(byID('current-file'), top > atTop?.at && heading(atTop.file));
}
