// What the page shows is kept in the address's fragment, so that a reload or a link shows the same.

const KEYS = ['namespace', 'sandbox', 'thread', 'file', 'at', 'pane'];

export const address = {};

/** Reads the fragment. A token in it is returned, and taken out of the address bar and the history. */
export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of KEYS) address[key] = given.get(key) ?? '';
  address.namespace ||= 'default';
  if (given.has('token')) history.replaceState(null, '', link(address));
  return given.get('token');
}

export function link(place) {
  const full = {namespace: address.namespace, ...place};
  return '#' + new URLSearchParams(KEYS.filter(key => full[key]).map(key => [key, full[key]]));
}

export function go(place) {
  location.hash = link(place);
}

let writing;

/** Changes the view with no new history entry. Browsers limit how often, and a slider is quick. */
export function amend(changes) {
  Object.assign(address, changes);
  clearTimeout(writing);
  const before = location.hash;
  writing = setTimeout(() => location.hash === before && history.replaceState(null, '', link(address)), 150);
}
