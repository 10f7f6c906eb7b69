// A tool call's card: its input, code mode's console, its result, and any question that it asks.

import {answer} from '../model/thread.js';
import {count, parseJSON, shorten, visible} from '../text/format.js';
import {el} from './dom.js';
import {icon} from './icons.js';
import {block, fold, showAll} from './parts.js';
import {action} from './screen.js';

const ICONS = {running: 'spinner', waiting: 'pause', done: 'check', failed: 'cross', denied: 'cross', cancelled: 'square'};
const TELLING_FIELDS = ['command', 'cmd', 'file_path', 'filePath', 'path', 'pattern', 'query', 'url', 'description'];
const LANGUAGES = new Map([['command', 'sh'], ['cmd', 'sh'], ['typescriptCode', 'ts']]);
const MAX_FIELDS = 12;
const CONSOLE_LINES = 100;
const CONSOLE_LINE_LENGTH = 1000;

export function callCard(call) {
  const input = parseJSON(call.input);
  const open = call.open ?? (Boolean(call.question) || call.state === 'failed' || call.console.length > 0);
  return el('div', {class: `card ${call.state}`},
    fold(call, open,
      el('span', {class: 'state', role: 'img', 'aria-label': call.state}, icon(ICONS[call.state] ?? 'cross')),
      el('b', {}, shorten(call.name, 80)),
      el('code', {}, !open && shorten(gist(input).replace(/^\/workspace\//, ''), 200)),
      ['denied', 'cancelled'].includes(call.state) && el('span', {class: 'quiet'}, call.state)),
    open && el('div', {class: 'body', key: 'body'},
      inputSections(call, input),
      call.console.length > 0 && section('Console', consoleLines(call)),
      call.result !== undefined && section('Result', block(call, call.result || 'Nothing.'))),
    call.resources.map((resource, index) => resourceFrame(call, resource, index)),
    call.question && (call.question.approval ? approval(call) : resultForm(call)));
}

const section = (label, content) => el('div', {class: 'section'}, el('div', {class: 'label'}, label), content);

function gist(input) {
  const values = [...TELLING_FIELDS.map(field => input?.[field]), ...Object.values(input ?? {})];
  return visible(values.find(value => typeof value === 'string')?.trim().split('\n', 1)[0] ?? '');
}

function inputSections(call, input) {
  const fields = input && typeof input === 'object' && !Array.isArray(input) ? Object.entries(input) : undefined;
  if (!fields || fields.length > MAX_FIELDS) return call.input && section('Input', block(call, visible(call.input), 'json'));
  return fields.map(([name, value]) => section(visible(shorten(name, 80)), typeof value === 'string'
    ? block(call, visible(value), LANGUAGES.get(name))
    : block(call, visible(JSON.stringify(value, null, 2)), 'json')));
}

function consoleLines(call) {
  if (call.whole) return block(call, call.console.map(line => line.text).join('\n'));
  const lines = call.console.slice(-CONSOLE_LINES);
  const isCut = lines.length < call.console.length || lines.some(line => line.text.length > CONSOLE_LINE_LENGTH);
  return el('pre', {class: 'console'},
    isCut && showAll(call, `Show all of ${count(call.console.length, 'line')}`),
    lines.map(({level, text}) => el('div', {'data-level': level}, shorten(text, CONSOLE_LINE_LENGTH))));
}

function approval(call) {
  const {server} = call.question;
  const reply = approved => action(() => answer(call, {approved}));
  return el('div', {class: 'question', key: 'question', role: 'group', 'aria-label': 'Approval'},
    el('span', {}, server ? `The agent needs your approval for this call to the MCP server ${server}.` : 'The agent needs your approval.'),
    el('button', {type: 'button', class: 'deny', onclick: reply(false)}, 'Deny'),
    el('button', {type: 'button', class: 'approve primary', onclick: reply(true)}, 'Approve'));
}

function resultForm(call) {
  const send = ({target}) => {
    const text = target.elements.result.value;
    const value = parseJSON(text);
    return answer(call, {result: value === undefined ? text : value});
  };
  return el('form', {class: 'question', key: 'question', onsubmit: action(send)},
    el('input', {name: 'result', required: true, autocomplete: 'off', 'aria-label': 'The tool’s result', placeholder: 'The result, as JSON or text'}),
    el('button', {class: 'primary'}, 'Answer'));
}

function resourceFrame(call, {uri, mimeType, text, blob}, index) {
  const key = `resource ${index}`;
  if (!mimeType.startsWith('text/html')) return el('div', {class: 'body', key}, section(`${mimeType} ${uri}`, block(call, text ?? 'Binary content.')));
  const fill = ({target}) => {
    if (target.filled) return; // writing the document loads the frame again
    target.filled = true;
    const html = text ?? new TextDecoder().decode(Uint8Array.from(atob(blob ?? ''), byte => byte.charCodeAt(0)));
    target.contentWindow.postMessage(html, '*');
  };
  return el('iframe', {key, sandbox: 'allow-scripts', src: 'frame.html', title: `From ${call.name}: ${uri}`, onload: fill});
}
