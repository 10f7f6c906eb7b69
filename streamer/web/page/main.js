// Starts the page: follows the address, keeps the lists current, and draws.

import {address, amend, readAddress} from './address.js';
import {pause, session} from './api.js';
import {Catalog} from './model/catalog.js';
import {Thread} from './model/thread.js';
import {drawComposer} from './view/composer.js';
import {byID} from './view/dom.js';
import {drawFeed} from './view/feed.js';
import {action, onDraw, redraw, screen} from './view/screen.js';
import {drawHeading, drawTabs, welcome} from './view/shell.js';
import {drawSidebar} from './view/sidebar.js';
import {momentOf, step} from './view/timeline.js';
import {drawWorkspace} from './view/workspace.js';

const POLL_MS = 2000;

let catalog, thread;
/** Whether the API has answered yet, and so whether it is known if a token is needed. */
let answered = false;

function navigate(afresh) {
  if (afresh || catalog?.namespace !== address.namespace) {
    catalog = new Catalog(address.namespace);
    afresh = true;
  }
  catalog.select(address.sandbox);
  const isOpen = thread?.sandbox === address.sandbox && (address.thread ? thread.id === address.thread : thread.isNew && !thread.turns.length);
  if (afresh || !isOpen) {
    thread?.close();
    thread = new Thread(address.sandbox, address.thread, redraw);
    screen.failure = '';
  }
  redraw();
  return refresh();
}

async function refresh() {
  await Promise.all([catalog, address.sandbox && address.thread && thread].filter(Boolean).map(async model => {
    model.problem = await model.refresh().catch(problem => problem);
    answered = true;
    redraw();
  }));
  if (!address.sandbox && catalog.sandboxes?.length) {
    amend({sandbox: catalog.sandboxes[0].name});
    await navigate();
  }
}

function followAddress() {
  const token = readAddress();
  if (token) session.token = token;
  return navigate(Boolean(token));
}

function drawSignIn() {
  const form = byID('sign-in'), wasHidden = form.hidden;
  form.hidden = !session.refused;
  byID('sign-in-reason').textContent = session.token ? 'The token has expired, or is not accepted.' : '';
  if (wasHidden && session.refused) byID('token').focus();
}

onDraw(() => {
  drawSignIn();
  const app = byID('app');
  app.hidden = session.refused || !answered;
  app.dataset.pane = ['sidebar', 'workspace'].includes(address.pane) ? address.pane : 'conversation';
  if (app.hidden) return;
  const moment = momentOf(thread);
  drawSidebar(catalog);
  drawHeading(thread, catalog);
  drawComposer(thread, catalog);
  drawTabs(thread, drawWorkspace(thread, moment));
  drawFeed(thread, moment, welcome(catalog));
});

byID('sign-in').onsubmit = action(() => {
  session.token = byID('token').value;
  byID('token').value = '';
  answered = false;
  return navigate(true);
});

const SHORTCUTS = new Map([['/', () => byID('prompt').focus()], ['[', () => step('before')], [']', () => step('after')]]);

addEventListener('keydown', event => {
  const isTyping = event.target.matches('textarea, input:not([type=range])');
  if (isTyping && event.key === 'Escape') byID('feed').focus();
  else if (!isTyping && !event.metaKey && (!event.ctrlKey || event.getModifierState('AltGraph')) && SHORTCUTS.has(event.key)) action(SHORTCUTS.get(event.key))(event);
});

addEventListener('hashchange', followAddress);

await followAddress();
for (;;) {
  await pause(POLL_MS);
  if (!document.hidden && !session.refused) await refresh();
}
