// Colours code a line at a time, by what most languages share: comments, strings, numbers and keywords.

import {el} from '../view/dom.js';

const KEYWORDS = new Set(`abstract and as async await break case catch class const continue def default defer del do done elif else end enum
  esac except export extends fi final finally fn for from func function go if impl implements import in interface is lambda let local loop match
  mod module mut namespace new not of or package pass private protected pub public raise range return select static struct switch then throw
  trait try type typeof use using var void when where while with yield`.split(/\s+/));
const CONSTANTS = new Set('true false null nil None True False undefined this self'.split(' '));

const grammar = comment => new RegExp(
  String.raw`(${comment})|("(?:\\.|[^"\\])*"?|(?<!\w)'(?:\\.|[^'\\])*'|\x60[^\x60]*\x60)|\b(\d[\w.]*)|([A-Za-z_$][\w$]*)(?=(\()?)`, 'g');
const FAMILIES = [
  [grammar(String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[ /].*|$)`),
    'c cc cjs cpp cs css dart go h hpp java javascript js json jsx kt mjs php proto rs rust scala scss swift ts tsx typescript zig'],
  [grammar(String.raw`(?<!\S)#.*`), 'bash dockerfile ex exs makefile mk nix pl py python r rb ruby sh shell tf toml yaml yml zsh'],
  [grammar('--.*'), 'hs lua sql'],
];
const GRAMMARS = new Map(FAMILIES.flatMap(([pattern, names]) => names.split(' ').map(name => [name, pattern])));

const MAX_LINE = 500;

export const languageOf = path => path.split(/[./]/).at(-1).toLowerCase();

function classOf([, comment, string, digits, word, call]) {
  if (comment) return 'comment';
  if (string) return 'string';
  if (digits || CONSTANTS.has(word)) return 'constant';
  return KEYWORDS.has(word) ? 'keyword' : call && 'function';
}

function tokens(line, language) {
  const found = [];
  let end = 0;
  for (const match of GRAMMARS.has(language) && line.length <= MAX_LINE ? line.matchAll(GRAMMARS.get(language)) : []) {
    const kind = classOf(match);
    if (!kind) continue;
    found.push({from: end, to: match.index}, {kind, from: match.index, to: match.index + match[0].length});
    end = match.index + match[0].length;
  }
  return [...found, {from: end, to: line.length}];
}

/** Returns the nodes of a line. If a range is given, that part is marked. */
export function highlight(line, language, [start, end] = [line.length, line.length]) {
  const all = tokens(line, language);
  const part = (low, high) => all.flatMap(({kind, from, to}) => {
    const text = line.slice(Math.max(from, low), Math.min(to, high));
    return !text ? [] : kind ? el('span', {class: `is-${kind}`}, text) : text;
  });
  return [part(0, start), start < end && el('mark', {}, part(start, end)), part(end, line.length)];
}

export const highlightBlock = (code, language) =>
  GRAMMARS.has(language) ? code.split('\n').map((line, index) => [index > 0 && '\n', highlight(line, language)]) : code;

/** The range of a line in which it differs from another, if the two have something in common. */
export function difference(line, other) {
  const most = Math.min(line.length, other.length);
  let start = 0, tail = 0;
  while (start < most && line[start] === other[start]) start++;
  while (tail < most - start && line.at(-1 - tail) === other.at(-1 - tail)) tail++;
  let end = line.length - tail;
  if (!(line.slice(0, start) + line.slice(end)).trim()) return undefined;
  const inWord = index => index > 0 && /^[\w\ud800-\udfff]{2}$/.test(line.slice(index - 1, index + 1));
  while (inWord(start)) start--;
  while (inWord(end)) end++;
  return [start, end];
}
