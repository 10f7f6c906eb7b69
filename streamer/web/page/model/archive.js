// A run whose log has expired is told again from its transcript and its patch.

import {pages, request, runPath, unlessMissing} from '../api.js';

/** Returns a run's patch, or undefined if it has none. */
export const fetchPatch = (run, signal) => request(runPath(run, 'patch'), {signal}).then(response => response.text(), unlessMissing);

export async function archivedEvents(threadPath, run, signal) {
  const [[prompt, ...messages], diff] = await Promise.all([findMessages(threadPath, run, signal), fetchPatch(run, signal)]);
  return [
    {type: 'RUN_STARTED', timestamp: Date.parse(run.startedAt), metadata: {runwire: {prompt: prompt?.content}}},
    ...messages.flatMap(eventsOf),
    ...diff === undefined ? [] : [{type: 'CUSTOM', name: 'file.changed', value: {diff}}],
    {
      type: run.status === 'Failed' ? 'RUN_ERROR' : 'RUN_FINISHED', ...run.error,
      outcome: {type: run.status === 'Cancelled' ? 'cancelled' : 'success'},
      timestamp: Date.parse(run.finishedAt), usage: run.usage,
      metadata: {runwire: {branch: run.branch}, tanstack: {usage: {cost: run.cost}}},
    },
  ];
}

/** A page holds whole runs, each from its prompt, which bears the time that the run started. */
async function findMessages(threadPath, run, signal) {
  for await (const {messages} of pages(`${threadPath}/messages`, signal)) {
    const groups = [];
    for (const message of messages) {
      if (message.role === 'user' || !groups.length) groups.push([]);
      groups.at(-1).push(message);
    }
    const found = groups.find(([prompt, reply]) =>
      Date.parse(prompt.createdAt) === Date.parse(run.startedAt) && (reply?.metadata?.tanstack?.runId ?? run.runId) === run.runId);
    if (found) return found;
  }
  return [];
}

function eventsOf({id: messageId, role, content, toolCalls = [], toolCallId, metadata}) {
  if (role === 'tool') return [{type: 'TOOL_CALL_RESULT', toolCallId, content, metadata}];
  const text = [{type: 'TEXT_MESSAGE_START', messageId}, {type: 'TEXT_MESSAGE_CONTENT', messageId, delta: content}, {type: 'TEXT_MESSAGE_END', messageId}];
  return [
    ...content ? text : [],
    ...toolCalls.flatMap(({id, function: {name, arguments: delta}}) => [
      {type: 'TOOL_CALL_START', toolCallId: id, toolCallName: name},
      {type: 'TOOL_CALL_ARGS', toolCallId: id, delta},
    ]),
  ];
}
