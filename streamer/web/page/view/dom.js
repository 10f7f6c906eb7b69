// Builds DOM nodes, in which a string is only ever text, and brings those on the page into line with them.

const EVENTS = ['onclick', 'onsubmit', 'onload'];

export const byID = id => document.getElementById(id);

/** Flattens nested lists, and drops what a false condition has left. */
function present(children, found = []) {
  for (const child of children) {
    if (Array.isArray(child)) present(child, found);
    else if (child) found.push(child);
  }
  return found;
}

const toNode = child => child instanceof Node ? child : new Text(child);

/** Properties are attributes, but for the handlers in EVENTS, for style, and for key, which tells siblings apart. */
export function el(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const name in properties) {
    const value = properties[name];
    if (value === undefined || value === false) continue;
    if (name === 'key' || EVENTS.includes(name)) node[name] = value;
    else setAttribute(node, name, value === true ? '' : value);
  }
  for (const child of present(children)) node.append(child);
  return node;
}

function setAttribute(node, name, value) {
  if (name === 'style') node.style.cssText = value; // the content security policy refuses the attribute
  else node.setAttribute(name, value);
}

/** Gives parent these children. Nodes that are there already stay, and with them focus, selection and typed text. */
export function render(parent, ...children) {
  const old = [...parent.childNodes];
  const keyed = new Map(old.filter(node => node.key !== undefined).map(node => [node.key, node]));
  const unkeyed = old.filter(node => node.key === undefined).values();
  const wanted = present(children).map(toNode).map(fresh => {
    const match = fresh.key === undefined ? unkeyed.next().value : keyed.get(fresh.key);
    return match?.nodeName === fresh.nodeName ? update(match, fresh) : fresh;
  });
  const kept = new Set(wanted);
  for (const node of old) if (!kept.has(node)) node.remove();
  let cursor = parent.firstChild;
  for (const node of wanted) {
    if (node === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(node, cursor);
  }
}

const lastInputs = new WeakMap();

/** Renders what view gives, only if one of inputs is not as it was. */
export function renderOnChange(parent, inputs, view) {
  if (lastInputs.get(parent)?.every((input, index) => input === inputs[index])) return;
  lastInputs.set(parent, inputs);
  render(parent, view());
}

function update(node, fresh) {
  if (node === fresh) return node;
  if (node instanceof Text) {
    if (!fresh.data.startsWith(node.data)) node.data = fresh.data;
    else if (fresh.length > node.length) node.appendData(fresh.data.slice(node.length));
    return node;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const {name, value} of fresh.attributes) if (node.getAttribute(name) !== value) setAttribute(node, name, value);
  for (const name of EVENTS) if (node[name] !== fresh[name]) node[name] = fresh[name];
  render(node, [...fresh.childNodes]);
  return node;
}
