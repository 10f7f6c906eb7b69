// The slider, which runs over the events of all the turns that are loaded.

import {address, amend} from '../address.js';
import {countUpTo} from '../model/search.js';
import {number, visible} from '../text/format.js';
import {byID, el, render, renderOnChange} from './dom.js';
import {iconButton} from './parts.js';
import {action, redraw} from './screen.js';

const slider = byID('slider'), now = byID('now');

let turns = [];

const total = some => some.reduce((sum, turn) => sum + turn.count, 0);
const positionOf = (turn, at) => total(turns.slice(0, turns.indexOf(turn))) + at;

/** The {turn, at} that the address has gone back to, if any. */
export function momentOf(thread) {
  const [name, at] = address.at.split(':');
  const turn = thread.shown.find(other => other.run.name === name);
  return turn?.count > 0 && at >= 1 ? {turn, at: Math.min(Math.floor(at), turn.count)} : undefined;
}

function travel(position) {
  const turn = position < total(turns) && turns.find(other => position <= positionOf(other, other.count));
  amend({at: turn ? `${turn.run.name}:${position - positionOf(turn, 0)}` : ''});
  redraw();
}

/** The positions of the nearest file changes on either side of one. */
function neighbours(position) {
  let before, after;
  for (const turn of turns) {
    const {changes} = turn.files, start = positionOf(turn, 0);
    const earlier = changes[countUpTo(changes, position - start - 1) - 1], later = changes[countUpTo(changes, position - start)];
    if (earlier) before = start + earlier.at;
    if (later) after ??= start + later.at;
  }
  return {before: before ?? 1, after: after ?? Infinity};
}

export function step(side) {
  travel(neighbours(slider.valueAsNumber)[side]);
}

slider.oninput = () => travel(slider.valueAsNumber);
now.onclick = action(() => amend({at: '', file: ''}));

export function drawTimeline(thread, moment, change) {
  turns = thread.shown;
  const end = total(turns), position = moment ? positionOf(moment.turn, moment.at) : end;
  Object.assign(slider, {min: Math.min(1, end), max: end, value: position});
  byID('timeline').hidden = end === 0;
  slider.style.setProperty('--filled', `${end > 1 ? 100 * (position - 1) / (end - 1) : 0}%`);
  const where = `Event ${number(position)} of ${number(end)}`;
  slider.setAttribute('aria-valuetext', where);
  now.disabled = !moment && !address.file;
  now.classList.toggle('primary', Boolean(moment));
  renderOnChange(byID('steps'), [position <= 1, !moment], () => [
    iconButton('back', 'Previous change', () => step('before'), position <= 1),
    iconButton('chevron', 'Next change', () => step('after'), !moment),
  ]);
  render(byID('moment'), [el('b', {}, where), change && el('span', {}, `last change: ${visible(change.path)}`)]);
}
