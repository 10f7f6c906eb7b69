// What surrounds the conversation: its heading, notices, the tabs of a narrow screen, and settings.

import {address, amend} from '../address.js';
import {session} from '../api.js';
import {number, shorten} from '../text/format.js';
import {byID, el, render, renderOnChange} from './dom.js';
import {iconButton} from './parts.js';
import {action, screen} from './screen.js';

const STATUSES = {Pending: 'Starting', Running: 'Running', Succeeded: 'Done', Failed: 'Failed', Cancelled: 'Stopped'};
const THEME_KEY = 'runwire theme';

const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME_KEY) ?? '';

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const wanted = (root.dataset.theme || system) === 'dark' ? 'light' : 'dark';
  root.dataset.theme = wanted === system ? '' : wanted;
  localStorage.setItem(THEME_KEY, root.dataset.theme);
}

function signOut() {
  sessionStorage.clear();
  location.reload();
}

function statusOf(thread) {
  const turn = thread.active ?? thread.turns.at(-1);
  if (!turn) return undefined;
  if (thread.catchingUp) return 'Loading';
  if (turn.cutOff) return 'Reconnecting';
  if (turn.stopping && !turn.ended) return 'Stopping';
  return turn.waiting.size > 0 ? 'Waiting' : STATUSES[turn.status];
}

export function drawHeading(thread, catalog) {
  const first = thread.hasEarlier ? undefined : thread.turns[0]?.items[0]?.text;
  const title = shorten(catalog.threads.find(({id}) => id === thread.id)?.title || first || address.thread || 'New thread', 200);
  const status = statusOf(thread);
  const tabTitle = address.thread ? `${status === 'Waiting' ? '● Waiting · ' : ''}${shorten(title, 60)} · runwire` : 'runwire';
  if (document.title !== tabTitle) document.title = tabTitle;
  renderOnChange(byID('heading'), [title, status], () => [el('h1', {}, title), el('span', {id: 'status', role: 'status', class: `pill ${status ?? ''}`}, status)]);

  const trouble = screen.failure || (thread.problem ?? thread.turns.find(turn => turn.problem)?.problem)?.message;
  render(byID('notice'), trouble && [el('span', {}, trouble), screen.failure && iconButton('cross', 'Dismiss', () => {})]);
  const {token} = session;
  renderOnChange(byID('settings'), [token], () => [iconButton('theme', 'Switch between dark and light', switchTheme), token && iconButton('leave', 'Sign out', signOut)]);
}

export function drawTabs(thread, changedFiles) {
  const tab = (pane, ...label) => el('button', {
    type: 'button', 'data-pane': pane, 'aria-pressed': String(pane === byID('app').dataset.pane), onclick: action(() => amend({pane})),
  }, label);
  render(byID('tabs'), tab('sidebar', 'Threads'),
    tab('conversation', 'Conversation', statusOf(thread) === 'Waiting' && el('span', {class: 'badge waiting', role: 'img', 'aria-label': 'waits for you'}, '!')),
    tab('workspace', 'Changes', changedFiles > 0 && el('span', {class: 'badge'}, number(changedFiles))));
}

function greeting(catalog) {
  const {namespace, sandbox, thread} = address;
  if (catalog.lacksSandbox) return [`No Sandbox named ${sandbox}`, `Namespace ${namespace} has none of that name. Choose another, or apply it with kubectl.`];
  if (sandbox) return [`Start ${thread ? `the thread “${shorten(thread, 60)}”` : 'a thread'} in ${sandbox}`, 'Say what the agent should do. Its words, tool calls and edits show up as they happen.'];
  if (catalog.problem) return [`Cannot show ${namespace}`, catalog.problem.message];
  return catalog.sandboxes && [`No Sandbox in ${namespace}`, 'Check the name of the namespace, or apply a Sandbox with kubectl.'];
}

export function welcome(catalog) {
  const words = greeting(catalog);
  return words && el('div', {key: 'welcome', class: 'welcome'}, el('img', {src: 'icon.svg', alt: ''}), el('h2', {}, words[0]), el('p', {}, words[1]));
}
