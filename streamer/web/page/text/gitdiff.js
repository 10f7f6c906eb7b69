// Reads diffs in git's format, each only when it is looked at.

const HEADER = 'diff --git ';
const BOOKKEEPING = /^(index |--- |\+\+\+ |new file mode |deleted file mode |$)/;
const ESCAPES = {t: '\t', n: '\n', r: '\r'};

export class FileDiff {
  #summary;
  #rows;

  constructor(path, text) {
    this.path = path;
    this.text = text;
  }

  /** A file whose change is not known, with a line that says why. */
  static note(path, op, text) {
    const file = new FileDiff(path, text);
    file.#summary = {op, added: 0, removed: 0, length: 1};
    return file;
  }

  get op() { return this.#summarize().op; }
  get added() { return this.#summarize().added; }
  get removed() { return this.#summarize().removed; }
  /** The number of rows. */
  get length() { return this.#summarize().length; }

  /** Each is {kind, text, before, after, pair}: before and after are line numbers, and pair is the text that a line replaces or gives way to. */
  get rows() { return this.#rows ??= pairUp(this.#parse().rows); }

  #summarize() {
    if (!this.#summary) {
      const {rows, op} = this.#parse();
      const total = kind => rows.reduce((sum, row) => sum + (row.kind === kind), 0);
      this.#summary = {op, added: total('added'), removed: total('removed'), length: rows.length};
    }
    return this.#summary;
  }

  #parse() {
    const rows = [];
    let op = 'change', part = 'header', before, after;
    for (const line of this.text.split('\n')) {
      const hunk = line[0] === '@' && /^@@ -(\d+)\S* \+(\d+)/.exec(line);
      if (line.startsWith(HEADER)) {
        part = 'header';
      } else if (hunk) {
        [part, before, after] = ['hunk', +hunk[1], +hunk[2]];
        rows.push({kind: 'hunk', text: line});
      } else if (part === 'hunk') {
        const text = line.slice(1);
        if (line[0] === '+') rows.push({kind: 'added', text, after: after++});
        else if (line[0] === '-') rows.push({kind: 'removed', text, before: before++});
        else if (line[0] === ' ') rows.push({kind: 'same', text, before: before++, after: after++});
        else if (line) rows.push({kind: 'note', text: text.trim()});
      } else if (line === 'GIT binary patch') {
        part = 'binary';
        rows.push({kind: 'note', text: 'A binary file. The patch holds it whole.'});
      } else if (part === 'header') {
        if (line.startsWith('deleted file')) op = 'delete';
        // A file that became a symlink is deleted, then created.
        if (line.startsWith('new file')) op = op === 'delete' ? 'change' : 'create';
        if (!BOOKKEEPING.test(line)) rows.push({kind: 'note', text: line});
      }
    }
    return {op, rows: rows.length ? rows : [{kind: 'note', text: 'An empty file.'}]};
  }
}

/** Pairs removed lines with the lines added in their place, where there are as many of each. */
function pairUp(rows) {
  const endOf = (kind, from) => {
    while (rows[from]?.kind === kind) from++;
    return from;
  };
  for (let start = 0; start < rows.length;) {
    const middle = endOf('removed', start), end = endOf('added', middle), size = middle - start;
    for (let i = start; i < middle && size === end - middle; i++) {
      rows[i].pair = rows[i + size].text;
      rows[i + size].pair = rows[i].text;
    }
    start = Math.max(end, start + 1);
  }
  return rows;
}

/** Returns the files of a patch that has no renames, by path. */
export function splitPatch(patch) {
  const files = new Map();
  for (let start = 0, end; start < patch.length; start = end) {
    end = patch.indexOf(`\n${HEADER}`, start) + 1 || patch.length;
    const text = patch.slice(start, end);
    const path = pathOf(text.slice(HEADER.length, text.indexOf('\n')));
    files.set(path, new FileDiff(path, (files.get(path)?.text ?? '') + text));
  }
  return files;
}

/** Reads "a/PATH b/PATH". The two are equally long, which is all that tells them apart. */
function pathOf(names) {
  const name = names.slice(0, names.length >> 1);
  if (name[0] !== '"') return name.slice(2);
  const decode = octal => new TextDecoder('utf-8', {ignoreBOM: true}).decode(Uint8Array.from(octal.split('\\').slice(1), digits => parseInt(digits, 8)));
  return name.slice(3, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal, letter) => octal ? decode(octal) : ESCAPES[letter] ?? letter);
}
