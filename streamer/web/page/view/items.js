// How each kind of item in a conversation looks.

import {count, duration, shorten, withoutEscapes} from '../text/format.js';
import {markdown} from '../text/markdown.js';
import {callCard} from './call.js';
import {el} from './dom.js';
import {icon} from './icons.js';
import {BLOCK_LENGTH, block, fold} from './parts.js';

const ENDINGS = {Succeeded: ['check', 'Done'], Cancelled: ['square', 'Stopped'], Failed: ['cross', 'Failed']};
const GIST_LENGTH = 200;

const VIEWS = {
  prompt: item => block(item, item.text),
  text: item => markdown(withoutEscapes(item.text)),
  call: callCard,
  answer: item => el('div', {class: 'section'}, el('div', {class: 'label'}, 'Structured output'), block(item, item.text, 'json')),

  reasoning: item => [
    fold(item, Boolean(item.open), el('b', {}, item.streaming ? 'Thinking…' : 'Thought'),
      !item.open && el('span', {}, shorten(item.text, GIST_LENGTH).replaceAll('**', ''))),
    item.open && el('div', {class: 'text'}, item.text.length > BLOCK_LENGTH ? block(item, item.text) : markdown(item.text)),
  ],

  progress(item) {
    const label = [icon(item.done ? 'check' : 'spinner'), el('span', {}, item.done && item.output ? 'Setup' : item.message)];
    if (item.done && !item.output) return undefined;
    const open = item.open ?? !item.done;
    return item.output ? [fold(item, open, label), open && block(item, item.output)] : el('div', {class: 'fold'}, label);
  },

  note: item => [
    fold(item, Boolean(item.open), el('b', {}, shorten(item.name, 80)), !item.open && el('span', {}, shorten(item.text, GIST_LENGTH))),
    item.open && block(item, item.text, 'json'),
  ],

  ending(item) {
    const {status, run, archived} = item.turn;
    const facts = [
      item.code, item.duration >= 0 && duration(item.duration), item.tokens > 0 && count(item.tokens, 'token'),
      item.cost > 0 && `$${item.cost.toFixed(item.cost < 0.1 ? 3 : 2)}`, item.branch && `pushed to ${item.branch}`,
      archived && 'from the transcript', `run ${run.name}`,
    ];
    return el('div', {class: status},
      el('div', {class: 'facts'}, icon(ENDINGS[status][0]), el('b', {}, ENDINGS[status][1]), el('span', {}, facts.filter(Boolean).join(' · '))),
      item.message && block(item, item.message));
  },
};

export function itemView(item) {
  const classes = ['item', item.kind, item.streaming && 'streaming', item.joined && 'joined', item.by && 'delegated'];
  return el('div', {key: item.key, class: classes.filter(Boolean).join(' '), 'data-by': item.by}, VIEWS[item.kind](item));
}
