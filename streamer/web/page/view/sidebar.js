// The namespace, its Sandboxes with their pools, and the chosen Sandbox's threads.

import {address, go, link} from '../address.js';
import {age} from '../text/format.js';
import {byID, el, renderOnChange} from './dom.js';
import {icon} from './icons.js';
import {action} from './screen.js';

const MAX_DOTS = 12;

const namespace = byID('namespace');

byID('namespace-form').onsubmit = action(() => go({namespace: namespace.value.trim()}));

/** The link of the Sandbox that was last brought into view. */
let revealed;

export function drawSidebar(catalog) {
  if (document.activeElement !== namespace) namespace.value = address.namespace;
  const {problem, sandboxes, threads, hasMore} = catalog;
  const inputs = [catalog, problem, sandboxes, threads, address.sandbox, address.thread, address.pane];
  renderOnChange(byID('sandboxes-heading'), inputs, () => ['Sandboxes', sandboxes?.length > 1 && ` · ${sandboxes.length}`]);
  renderOnChange(byID('sandboxes'), inputs, () => [
    problem && el('p', {key: 'problem', class: 'quiet'}, problem.message),
    sandboxes?.length === 0 && el('p', {key: 'none', class: 'quiet'}, 'None in this namespace.'),
    sandboxes?.map(sandboxLink),
  ]);
  renderOnChange(byID('threads-heading'), inputs, () => address.sandbox && [
    el('h2', {}, 'Threads'),
    !catalog.lacksSandbox && el('a', {class: 'new', href: link({sandbox: address.sandbox}), onclick: () => byID('prompt').focus()}, icon('plus'), 'New'),
  ]);
  renderOnChange(byID('threads'), inputs, () => [
    threads.map(threadLink),
    hasMore && el('button', {key: 'more', type: 'button', class: 'more', onclick: action(() => catalog.showMore())}, 'Show older threads'),
  ]);
  const chosen = byID('sandboxes').querySelector('[aria-current]');
  if (chosen !== revealed && chosen?.checkVisibility()) (revealed = chosen).scrollIntoView({block: 'nearest'});
}

function sandboxLink({name, harness, model, ready, reason, message, pool}) {
  const dots = (length, kind) => Array.from({length: Math.max(0, Math.min(length, MAX_DOTS))}, () => el('i', {class: kind}));
  const isBroken = !ready && reason && reason !== 'Warming';
  return el('a', {key: `sandbox ${name}`, class: 'sandbox', href: link({sandbox: name, pane: address.pane}), 'aria-current': name === address.sandbox && 'true'},
    el('div', {}, el('b', {}, name), el('span', {class: 'quiet'}, [harness, model].filter(Boolean).join(' · '))),
    el('div', {class: 'pool'},
      el('span', {class: 'quiet'}, pool.wantedWarm > 0 && `${pool.warm}/${pool.wantedWarm} warm · `, `${pool.pods}/${pool.maxPods} pods`),
      el('span', {class: 'dots', title: 'Green pods are warm, and violet ones serve a thread', 'aria-hidden': 'true'},
        [dots(pool.warm, 'warm'), dots(pool.wantedWarm - pool.warm, 'wanted'), dots(pool.pods - Math.max(pool.warm, pool.wantedWarm), 'busy')].flat().slice(0, MAX_DOTS))),
    isBroken && el('div', {class: 'trouble'}, message || reason));
}

function threadLink({id, title, active, updatedAt}) {
  return el('a', {key: `thread ${id}`, class: 'thread', href: link({sandbox: address.sandbox, thread: id}), title, 'aria-current': id === address.thread && 'page'},
    el('span', {}, title || id),
    active ? el('i', {class: 'pulse', role: 'img', 'aria-label': 'running'}) : el('time', {class: 'quiet', datetime: updatedAt}, age(updatedAt)));
}
