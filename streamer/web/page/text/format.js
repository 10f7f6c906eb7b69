// Numbers and times in words.

export const number = new Intl.NumberFormat('en').format;

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export function duration(milliseconds) {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes} min`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 24 / 60)} d`;
}

export const shorten = (text, length) => text.length > length ? `${text.slice(0, length)}…` : text;

/** Drops a terminal's colour and cursor codes, which a browser would show as litter. */
export const withoutEscapes = text => text.replace(/\x1b\[[0-9;?]{0,32}[A-Za-z]/g, '');

/** Spells out characters that would hide or reorder what is shown, where a person must see exactly what is there. */
export const visible = text => text.replace(/[\x00-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069]/g,
  character => `⟨U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}⟩`);

export function parseJSON(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
