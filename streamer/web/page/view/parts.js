// Small parts that several views share.

import {change} from '../model/turn.js';
import {number, withoutEscapes} from '../text/format.js';
import {highlightBlock} from '../text/highlight.js';
import {el} from './dom.js';
import {icon} from './icons.js';
import {action} from './screen.js';

export const BLOCK_LENGTH = 10_000;

export const iconButton = (name, label, work, disabled = false) =>
  el('button', {type: 'button', class: 'plain', 'aria-label': label, title: label, disabled, onclick: action(work)}, icon(name));

/** The heading that folds and unfolds an item. */
export const fold = (item, open, ...label) =>
  el('button', {type: 'button', class: 'fold', 'aria-expanded': String(open), onclick: action(() => change(item, {open: !open}))}, label, icon('chevron'));

/** Preformatted text of an item. When it is long, its middle is shown only on request, or for an approval. */
export function block(item, text, language) {
  if (text.length <= BLOCK_LENGTH) return el('pre', {}, highlightBlock(withoutEscapes(text), language));
  if (item.whole || item.question) return el('pre', {}, withoutEscapes(text));
  return el('pre', {},
    withoutEscapes(text.slice(0, BLOCK_LENGTH / 2)),
    showAll(item, `Show ${number(text.length - BLOCK_LENGTH)} more characters`),
    withoutEscapes(text.slice(-BLOCK_LENGTH / 2)));
}

export const showAll = (item, label) => el('button', {type: 'button', class: 'more', onclick: action(() => change(item, {whole: true}))}, label);

export const lineCounts = ({added, removed}) => el('span', {class: 'counts'},
  added > 0 && el('span', {class: 'plus'}, `+${number(added)}`), removed > 0 && el('span', {class: 'minus'}, `−${number(removed)}`));

const OPS = {create: ['A', 'added'], change: ['M', 'modified'], delete: ['D', 'deleted'], omitted: ['!', 'left out']};

export const opBadge = op => el('span', {class: `op ${op}`, role: 'img', title: OPS[op][1], 'aria-label': OPS[op][1]}, OPS[op][0]);
