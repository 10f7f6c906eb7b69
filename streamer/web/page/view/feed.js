// The conversation. Only a stretch of its items is in the DOM, and that stretch moves as one scrolls.

import {countUpTo} from '../model/search.js';
import {count} from '../text/format.js';
import {byID, el, render} from './dom.js';
import {itemView} from './items.js';
import {action, redraw} from './screen.js';

/** How much is drawn at once, where a short item counts as one. */
const BUDGET = 90;
const EDGE_PX = 600;
const LEAST_ITEM_PX = 33;
/** A slider that passes more items in a frame is followed only when it slows, as nobody could read them. */
const READABLE_ITEMS = 6;

const feed = byID('feed'), list = byID('items'), latest = byID('latest'), veil = byID('veil');

let shown, lastMoment, lastIndex, lastTop = 0;
/** The item that the stretch is drawn around. With none, the feed keeps to its end. */
let anchor;
/** Set from a move of the slider until a scroll. Little more than what is in view is drawn then. */
let sliding = false;
let stretch = {items: [], hasBefore: false, hasAfter: false};

const weight = item => 1 + (item.kind === 'text' ? item.text.length / 500 : 0);
const nodeOf = item => [...list.children].find(node => item && node.item === item);

export function keepToEnd() {
  anchor = undefined;
  lastTop = feed.scrollTop;
  redraw();
}

latest.onclick = () => {
  keepToEnd();
  feed.focus();
};

// What is unfolded should stay where it is, not be pushed up by the end.
list.addEventListener('click', ({target}) => {
  if (target.closest('.fold[aria-expanded=false]')) anchor ??= firstVisible();
});

feed.onscroll = redraw;
new ResizeObserver(redraw).observe(feed);

/** Takes in any scrolling since the last drawing, which is the person's own. */
function followScroll() {
  const {scrollTop, scrollHeight, clientHeight} = feed;
  const below = scrollHeight - scrollTop - clientHeight;
  if (scrollTop === lastTop) return;
  sliding = false;
  if (below < 4 && !stretch.hasAfter) anchor = undefined;
  else if (!anchor && scrollTop < lastTop || anchor && (scrollTop < EDGE_PX || below < EDGE_PX)) anchor = firstVisible();
}

/** Reports whether the feed is to go where the slider has moved to. */
function followSlider(moment) {
  const id = moment && `${moment.turn.run.uid} ${moment.at}`;
  const index = moment && countUpTo(moment.turn.items, moment.at) - 1;
  const isFast = Math.abs(index - lastIndex) > READABLE_ITEMS;
  lastIndex = index;
  if (isFast) redraw();
  if (isFast || id === lastMoment) return false;
  [lastMoment, anchor, sliding] = [id, moment?.turn.items[index], true];
  return true;
}

function firstVisible() {
  const top = feed.getBoundingClientRect().top;
  return [...list.children].find(node => node.item && node.getBoundingClientRect().bottom > top)?.item;
}

function choose(turns) {
  const all = [].concat(...turns.map(turn => turn.items));
  const found = anchor ? all.indexOf(anchor) : -1;
  const whole = sliding && anchor ? feed.clientHeight / LEAST_ITEM_PX : BUDGET;
  let start = found < 0 ? all.length : found, end = start, budget = whole;
  for (; end < all.length && budget > whole / 2; end++) budget -= weight(all[end]);
  while (start > 0 && budget > 0) budget -= weight(all[--start]);
  for (; end < all.length && budget > 0; end++) budget -= weight(all[end]);
  return {items: all.slice(start, end), hasBefore: start > 0, hasAfter: end < all.length};
}

/** Moment is the {turn, at} that the slider has gone back to, if it has. */
export function drawFeed(thread, moment, welcome) {
  if (feed.clientHeight === 0) return; // its tab is not the chosen one
  followScroll();
  if (thread !== shown) [shown, anchor, lastMoment] = [thread, undefined, undefined];
  const travelled = followSlider(moment);

  const held = anchor && !travelled && nodeOf(firstVisible());
  const heldAt = held && held.getBoundingClientRect().top;
  stretch = choose(thread.shown);
  drawItems(thread, moment, welcome);
  drawVeil();

  if (!anchor) feed.scrollTop = feed.scrollHeight;
  else if (travelled) feed.scrollTop = nodeOf(anchor).offsetTop - feed.clientHeight / 2;
  else if (held?.isConnected && held.getBoundingClientRect().top !== heldAt) feed.scrollTop += held.getBoundingClientRect().top - heldAt;
  lastTop = feed.scrollTop;
  latest.hidden = !anchor || !stretch.hasAfter && feed.scrollHeight - lastTop - feed.clientHeight < 40;
}

function loading({turns}) {
  const events = turns.reduce((sum, turn) => sum + turn.count, 0);
  return el('p', {key: 'loading', class: 'welcome quiet'}, events > 0 && `Loading: ${count(events, 'event')} so far`);
}

function drawVeil() {
  const top = list.querySelector('.later:not(:empty)')?.offsetTop;
  const height = list.offsetHeight - top;
  veil.style.cssText = top === undefined ? '' : `top: ${top}px; height: ${height}px`;
}

function drawItems(thread, moment, welcome) {
  const drawn = new Map([...list.children].map(node => [node.key, node]));
  const isCurrent = (node, item) => node?.item === item && node.version === item.version;
  render(list,
    thread.hasEarlier && !stretch.hasBefore &&
      el('button', {key: 'earlier', type: 'button', class: 'more', onclick: action(() => thread.showEarlier())}, 'Show earlier turns'),
    thread.loaded && !thread.turns.length && welcome,
    thread.catchingUp && !stretch.items.length && !thread.problem && loading(thread),
    stretch.items.map(item => isCurrent(drawn.get(item.key), item) ? drawn.get(item.key) : itemView(item)));

  const order = turn => thread.turns.indexOf(turn);
  const items = new Map(stretch.items.map(item => [item.key, item]));
  for (const node of list.children) {
    const item = items.get(node.key);
    if (!item) continue;
    Object.assign(node, {item, version: item.version});
    node.classList.toggle('later', Boolean(moment) && (order(item.turn) - order(moment.turn) || item.at - moment.at) > 0);
  }
}
