// The console line for each of code mode's events.

import {duration} from '../text/format.js';

const json = value => JSON.stringify(value) ?? '';
const called = (name, input) => ({level: 'call', text: `${name}(${json(input)})`});
const returned = (name, v) => ({level: 'return', text: `${name} gave ${json(v.result)} in ${duration(v.duration)}`});
const threw = (name, v) => ({level: 'error', text: `${name} threw: ${v.error}`});

const LINES = new Map(Object.entries({
  'code_mode:execution_started': () => ({level: 'note', text: 'Running'}),
  'code_mode:console': v => ({level: v.level, text: v.message}),
  'code_mode:external_call': v => called(v.function, v.args),
  'code_mode:external_result': v => returned(v.function, v),
  'code_mode:external_error': v => threw(v.function, v),
  'code_mode:snippet_call': v => called(`snippet_${v.snippet}`, v.input),
  'code_mode:snippet_result': v => returned(`snippet_${v.snippet}`, v),
  'code_mode:snippet_error': v => threw(`snippet_${v.snippet}`, v),
  'snippet:registered': v => ({level: 'note', text: `Saved the snippet ${v.name}`}),
  'code_mode:execution_finished': ({success, error, durationMs, phase}) => success
    ? {level: 'note', text: `Finished in ${duration(durationMs)}`}
    : {level: 'error', text: error ? `${error.name}: ${error.message}${error.line ? ` (line ${error.line})` : ''}` : `Failed in ${phase}`},
}));

export const describeCodeEvent = (name, value) => LINES.get(name)?.(value);
