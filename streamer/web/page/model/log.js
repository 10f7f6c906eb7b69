// Reads a run's log to its ending, across any number of lost connections.

import {Problem, pause, request, runPath, unlessPassing} from '../api.js';

export const NDJSON = 'application/x-ndjson';

const SILENCE_MS = 60_000; // the streamer sends a keep-alive well within this
const BUSY_MS = 4;
const RETRY_MS = {least: 200, most: 5000};

/** Gives each event to turn.apply once, in order. It throws a Problem that no retry can mend. */
export async function followLog(turn, signal, changed) {
  if (turn.run.startedAt) await catchUp(turn, signal, changed);
  for (let delay = RETRY_MS.least; !turn.ended && !signal.aborted; delay = Math.min(2 * delay, RETRY_MS.most)) {
    const before = turn.count;
    await readOnce(turn, true, signal, changed).catch(unlessPassing);
    if (turn.count > before) delay = RETRY_MS.least;
    turn.cutOff = !turn.ended;
    changed();
    if (turn.cutOff) await pause(delay);
  }
}

/** Reads what the log has now. The turn is drawn after that, not in each state that it goes through. */
async function catchUp(turn, signal, changed) {
  turn.behind = true;
  await readOnce(turn, false, signal, changed).catch(unlessPassing).finally(() => { turn.behind = false; });
  changed();
}

async function readOnce(turn, follow, signal, changed) {
  const stalled = new AbortController();
  const watch = () => setTimeout(() => stalled.abort(), SILENCE_MS);
  let watchdog = watch();
  try {
    const target = `${runPath(turn.run, 'events')}&after=${turn.count}&follow=${follow}`;
    const response = await request(target, {accept: NDJSON, signal: AbortSignal.any([signal, stalled.signal])});
    turn.cutOff = false;
    changed();
    let rested = performance.now();
    for await (const lines of readLines(response)) {
      clearTimeout(watchdog);
      watchdog = watch();
      for (const line of lines) {
        turn.apply(JSON.parse(line).chunk);
        if (turn.count % 256 === 0 && performance.now() - rested > BUSY_MS) {
          changed();
          await breathe();
          rested = performance.now();
        }
      }
      changed();
    }
  } finally {
    clearTimeout(watchdog);
  }
}

/** Yields the whole lines of each piece that arrives. */
export async function* readLines(response) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let partial = ''; ;) {
    const {value, done} = await reader.read().catch(() => { throw new Problem(0, 'The connection was lost.'); });
    if (done) return;
    const lines = value.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    yield lines.filter(Boolean);
  }
}

/** Lets the browser paint and take input. A timer would be slowed to a second in a hidden tab. */
function breathe() {
  return new Promise(resume => {
    const {port1, port2} = new MessageChannel();
    port1.onmessage = () => resume(port1.close());
    port2.postMessage(null);
  });
}
