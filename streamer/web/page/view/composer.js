// The prompt box, with Send and Stop.

import {address, go} from '../address.js';
import {stop} from '../model/thread.js';
import {byID} from './dom.js';
import {keepToEnd} from './feed.js';
import {action, redraw} from './screen.js';

const form = byID('composer'), box = byID('prompt'), sendButton = byID('send'), stopButton = byID('stop');

let thread, sending = false;

const draftKey = () => `runwire draft ${JSON.stringify([address.namespace, address.sandbox, address.thread])}`;

function saveDraft() {
  if (box.value) sessionStorage.setItem(draftKey(), box.value);
  else sessionStorage.removeItem(draftKey());
}

box.oninput = () => {
  redraw();
  saveDraft();
};

box.onkeydown = event => {
  // On a touch keyboard, Enter is the only way to a new line.
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || matchMedia('(pointer: coarse)').matches) return;
  event.preventDefault();
  form.requestSubmit();
};

form.onsubmit = action(async () => {
  const target = thread, prompt = box.value, key = draftKey();
  if (sending || !prompt.trim()) return;
  sending = true;
  await target.send(prompt).finally(() => { sending = false; });
  sessionStorage.removeItem(key);
  if (target !== thread) return;
  if (box.value.startsWith(prompt)) box.value = box.value.slice(prompt.length);
  go({sandbox: target.sandbox, thread: target.id});
  keepToEnd();
});

stopButton.onclick = action(async () => {
  await stop(thread.active);
  box.focus();
});

const invitation = () => thread.active ? 'Queue the next prompt' : thread.turns.length ? 'Follow up' : 'What should the agent do?';

export function drawComposer(current, {lacksSandbox}) {
  if (current !== thread) box.value = sessionStorage.getItem(draftKey()) ?? '';
  thread = current;
  const {active} = thread;
  form.hidden = !thread.sandbox;
  box.disabled = lacksSandbox;
  box.placeholder = lacksSandbox ? `There is no Sandbox named ${thread.sandbox}` : invitation();
  sendButton.disabled = sending || lacksSandbox || !box.value.trim();
  stopButton.hidden = !active;
  stopButton.disabled = Boolean(active?.stopping);
}
