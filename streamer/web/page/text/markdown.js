// The Markdown that agents write, as DOM nodes. HTML in it stays text, and nothing in it is loaded.

import {el} from '../view/dom.js';
import {highlightBlock} from './highlight.js';

const PIECE_LENGTH = 6000;
const MAX_DEPTH = 8;

const FENCE = /^( {0,8})(`{3,}|~{3,})([^`]{0,80})$/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])(?: ?\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const BULLET = /^ {0,3}(?:[-*+]|(\d{1,9})[.)]) {1,3}(?=\S)/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
const INLINE = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<!`)(?<ticks>`{1,3})(?<code>[^`].{0,2000}?)(?<!`)\k<ticks>(?!`)/,
  /!?\[(?<label>[^[\]]{0,500})\]\((?<target>(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?: "[^"]{0,200}")?\)/,
  /(?<bare>https?:\/\/[^\s<>]{0,2000}[^\s<>.,;:!?'")\]*_])/,
  /\*\*(?<strong>\S.{0,1000}?)(?<!\s)\*\*(?!\*)/,
  /~~(?<del>\S.{0,1000}?)~~/,
  /(?<![\w*])(?<sign>[*_])(?<em>[^\s*_].{0,500}?)(?<![\s*])\k<sign>(?![\w*])/,
].map(pattern => pattern.source).join('|'), 'g');

export const markdown = text => blocks(text.split(/\r?\n/), 0);

const closes = (line, fence) => line.trim().startsWith(fence[2]) && /^(`+|~+)$/.test(line.trim());
const indentOf = line => line.search(/\S|$/);
const startsBlock = line => [FENCE, HEADING, RULE, QUOTE, BULLET].some(pattern => pattern.test(line));

function blocks(lines, depth) {
  if (depth > MAX_DEPTH) return el('p', {}, lines.join('\n'));
  const nodes = [];
  let next = 0;
  const takeWhile = test => {
    const start = next;
    while (next < lines.length && test(lines[next])) next++;
    return lines.slice(start, next);
  };
  const atTable = () => lines[next].includes('|') && TABLE_RULE.test(lines[next + 1] ?? '');

  const listItem = () => {
    const [marker] = BULLET.exec(lines[next]);
    const first = lines[next++].slice(marker.length).replace(/^\[([ xX])\] /, (_, tick) => tick === ' ' ? '☐ ' : '☑ ');
    const rest = takeWhile(line => !line.trim() || indentOf(line) >= indentOf(marker) + 2);
    return el('li', {}, blocks([first, ...rest.map(line => line.slice(Math.min(indentOf(line), marker.length)))], depth + 1));
  };

  while (next < lines.length) {
    const line = lines[next];
    let match;
    if (!line.trim()) {
      next++;
    } else if ((match = FENCE.exec(line))) {
      next++;
      const code = takeWhile(inner => !closes(inner, match)).map(inner => inner.slice(Math.min(indentOf(inner), match[1].length)));
      nodes.push(el('pre', {}, highlightBlock(code.join('\n'), match[3].trim().toLowerCase())));
      next++;
    } else if ((match = HEADING.exec(line))) {
      nodes.push(el(`h${Math.min(match[1].length + 1, 6)}`, {}, inline(match[2])));
      next++;
    } else if (RULE.test(line)) {
      nodes.push(el('hr'));
      next++;
    } else if (QUOTE.test(line)) {
      nodes.push(el('blockquote', {}, blocks(takeWhile(inner => QUOTE.test(inner)).map(inner => inner.replace(QUOTE, '')), depth + 1)));
    } else if ((match = BULLET.exec(line))) {
      const items = [];
      while (BULLET.test(lines[next] ?? '') && !BULLET.exec(lines[next])[1] === !match[1]) items.push(listItem());
      nodes.push(el(match[1] ? 'ol' : 'ul', {start: match[1]}, items));
    } else if (atTable()) {
      next += 2;
      nodes.push(table(line, lines[next - 1], takeWhile(row => row.includes('|'))));
    } else {
      const start = next;
      nodes.push(el('p', {}, inline(takeWhile(inner => next === start || inner.trim() && !startsBlock(inner) && !atTable()).join('\n'))));
    }
  }
  return nodes;
}

function table(head, rule, body) {
  const cells = row => row.trim().replace(/^\||(?<!\\)\|$/g, '').split(/(?<!\\)\|/).map(cell => cell.trim().replaceAll('\\|', '|'));
  const sides = cells(rule).map(cell => cell.endsWith(':') && (cell.startsWith(':') ? 'centre' : 'right'));
  const row = (text, tag) => el('tr', {}, cells(text).map((cell, index) => el(tag, {class: sides[index]}, inline(cell))));
  return el('table', {}, el('thead', {}, row(head, 'th')), el('tbody', {}, body.map(text => row(text, 'td'))));
}

function inline(text, depth = 0) {
  if (depth > MAX_DEPTH) return text;
  const nodes = [];
  let end = 0;
  for (const {0: whole, index, groups} of text.matchAll(INLINE)) {
    nodes.push(text.slice(end, index), span(groups, depth + 1));
    end = index + whole.length;
  }
  return [nodes, text.slice(end)];
}

function span({escaped, code, label, target, bare, strong, del, em}, depth) {
  if (escaped) return escaped;
  if (code) return el('code', {}, code);
  if (bare) return anchor(bare, bare);
  if (target) return anchor(target, label ? inline(label, depth) : target);
  return el(strong ? 'strong' : del ? 'del' : 'em', {}, inline(strong ?? del ?? em, depth));
}

/** An image becomes a link too: loading it would tell its host whatever the agent put in the address. */
function anchor(target, label) {
  if (!/^(https?:\/\/|mailto:)/i.test(target)) return el('span', {title: target}, label);
  return el('a', {href: target, title: target, target: '_blank', rel: 'noopener noreferrer'}, label);
}

/**
 * Cuts a piece off text that has grown long: between blocks if it can, or else between lines, opening a cut code block again.
 * Joined says that the rest goes on with the piece's last block.
 */
export function cutPiece(text) {
  if (text.length <= PIECE_LENGTH) return undefined;
  let offset = 0, gap = 0, fence;
  for (const line of text.slice(0, PIECE_LENGTH).split('\n').slice(0, -1)) {
    offset += line.length + 1;
    if (fence) fence = closes(line, fence) ? undefined : fence;
    else if (line.trim()) fence = FENCE.exec(line);
    else gap = offset;
  }
  if (gap > PIECE_LENGTH / 8) return {piece: text.slice(0, gap), rest: text.slice(gap)};
  const opening = fence && fence[0].length < PIECE_LENGTH / 16 ? `${fence[0]}\n` : '';
  if (offset > PIECE_LENGTH / 8) return {piece: text.slice(0, offset - 1), rest: opening + text.slice(offset), joined: true};
  const end = PIECE_LENGTH - (text.codePointAt(PIECE_LENGTH - 1) > 0xffff);
  return {piece: text.slice(0, end), rest: opening + text.slice(end), joined: true};
}
