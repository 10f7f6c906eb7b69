// A turn is one run as the page shows it: its events, folded into a list of items and a history of files.

import {cutPiece} from '../text/markdown.js';
import {describeCodeEvent} from './codemode.js';
import {FileHistory} from './files.js';

export class Turn {
  items = [];
  files = new FileHistory();
  /** The number of the last event. */
  count = 0;
  ended = false;
  /** Set while the events that came before the page are read. */
  behind = false;
  /** The calls that wait for an answer from a person or an app. */
  waiting = new Set();
  status = 'Pending';
  #messages = new Map();
  #calls = new Map();
  #unanswered = new Set();
  #subagents = new Map();
  #progress;
  #event;

  constructor(run) {
    this.run = run;
  }

  apply(event) {
    this.count++;
    this.#event = event;
    const message = this.#messages.get(event.messageId);
    const call = this.#calls.get(event.toolCallId);
    switch (event.type) {
      case 'RUN_STARTED':
        this.startedAt = event.timestamp;
        return this.#add('prompt', {text: event.metadata?.runwire?.prompt ?? ''});
      case 'TEXT_MESSAGE_START':
        return this.#messages.set(event.messageId, this.#addWork('text', {text: '', streaming: true}));
      case 'REASONING_MESSAGE_START':
        return this.#messages.set(event.messageId, this.#addWork('reasoning', {text: '', streaming: true}));
      case 'TEXT_MESSAGE_CONTENT':
      case 'REASONING_MESSAGE_CONTENT':
        return message && this.#write(message, event);
      case 'TEXT_MESSAGE_END':
      case 'REASONING_MESSAGE_END':
        return change(message, {streaming: false});
      case 'TOOL_CALL_START':
        return this.#startCall(event.toolCallId, event.toolCallName);
      case 'TOOL_CALL_ARGS':
        return change(call, {input: call?.input + event.delta});
      case 'TOOL_CALL_RESULT':
        return this.#endCall(call, event);
      case 'SUBAGENT_STARTED':
        return this.#subagents.set(event.subagentRunId, event.name);
      case 'SUBAGENT_ERROR':
        return this.#addWork('note', {name: 'The subagent failed', text: event.message});
      case 'STEP_STARTED':
        return this.#addWork('note', {name: 'Step', text: event.stepName});
      case 'CUSTOM':
        return this.#custom(event);
      case 'RUN_FINISHED':
      case 'RUN_ERROR':
        return this.#end(event);
    }
  }

  #add(kind, fields, index = this.items.length) {
    const by = this.#subagents.get(this.#event.subagentRunId);
    const item = {kind, turn: this, key: `${this.run.uid}/${this.items.length}`, at: this.count, version: 0, by, ...fields};
    this.items.splice(index, 0, item);
    return item;
  }

  #addWork(kind, fields) {
    if (this.status === 'Pending') this.#begin();
    return this.#add(kind, fields);
  }

  #begin() {
    this.status = 'Running';
    change(this.#progress, {done: true});
  }

  /** Long text goes on in further items, so that none is costly to draw. */
  #write(item, {messageId, delta}) {
    change(item, {text: item.text + delta});
    for (let cut; item.kind === 'text' && (cut = cutPiece(item.text));) {
      change(item, {text: cut.piece, streaming: false});
      item = this.#add('text', {text: cut.rest, streaming: true, joined: cut.joined}, this.items.lastIndexOf(item) + 1);
      this.#messages.set(messageId, item);
    }
  }

  #startCall(id, name) {
    const call = this.#addWork('call', {name, input: '', state: 'running', console: [], resources: []});
    this.#calls.set(id, call);
    this.#unanswered.add(call);
    return call;
  }

  #endCall(call, {content, metadata}) {
    const {state, toolResultOutcome} = metadata?.tanstack ?? {};
    change(call, {result: content, state: toolResultOutcome ?? (state === 'output-error' ? 'failed' : 'done'), question: undefined});
    this.#unanswered.delete(call);
    this.waiting.delete(call);
  }

  #ask({toolCallId, toolName, input}, question) {
    const call = this.#calls.get(toolCallId) ?? this.#startCall(toolCallId, toolName);
    // What is shown for approval must be what would run.
    change(call, {question, state: 'waiting', input: JSON.stringify(input ?? {})});
    this.waiting.add(call);
    if (sessionStorage.getItem(this.#answerKey(question))) this.#settle(call);
  }

  /** The log shows no answer before the call's result, which may take long. So the tab keeps its own. */
  noteAnswer(call, question) {
    sessionStorage.setItem(this.#answerKey(question), 'given');
    if (call.question === question) this.#settle(call);
  }

  #answerKey({id}) { return `runwire answer ${this.run.uid} ${id}`; }

  #settle(call) {
    if (this.waiting.delete(call)) change(call, {question: undefined, state: 'running'});
  }

  #custom({name, value, metadata}) {
    switch (name) {
      case 'sandbox.status':
        if (value.phase === 'retrying') return this.#addWork('note', {name: 'Waiting for the model', text: value.message});
        this.#progress ??= this.#add('progress', {output: ''});
        change(this.#progress, {message: value.message || value.phase});
        return value.phase === 'ready' && this.status === 'Pending' && this.#begin();
      case 'sandbox.setup': {
        const progress = this.#progress ??= this.#add('progress', {output: '', message: 'Setting up'});
        const heading = value.command === progress.command ? '' : `$ ${value.command}\n`;
        return change(progress, {command: value.command, output: progress.output + heading + value.output});
      }
      case 'sandbox.file':
        return this.files.touch(this.count, value.path, value.type);
      case 'sandbox.file.diff':
        return this.files.setDiff(this.count, value.path, value.diff);
      case 'file.changed':
        return this.files.setPatch(this.count, value.diff, metadata?.runwire?.omitted);
      case 'approval-requested':
        return this.#ask(value, {id: value.approval.id, approval: true, server: value.serverId});
      case 'tool-input-available':
        return this.#ask(value, {id: value.toolCallId});
      case 'ui-resource': {
        const call = this.#calls.get(value.toolCallId) ?? this.#addWork('call', {name: value.toolName, input: '', state: 'done', console: [], resources: []});
        call.resources.push(value.resource);
        return change(call);
      }
      case 'structured-output.start':
        return change(this.#messages.get(value.messageId), {kind: 'answer'});
      case 'structured-output.complete':
        return change(this.#messages.get(value.messageId) ?? this.#addWork('answer'), {kind: 'answer', text: JSON.stringify(value.object, null, 2)});
    }
    const line = describeCodeEvent(name, value);
    const call = line && this.#codeCall();
    if (call) {
      call.console.push(line);
      this.#settle(call);
      change(call);
    } else if (!name.endsWith('.session-id')) {
      this.#addWork('note', {name, text: line?.text ?? JSON.stringify(value) ?? ''});
    }
  }

  /** Code mode's events name no call, so they go to the oldest one that can be running code. */
  #codeCall() {
    for (const call of this.#unanswered) if (call.name.endsWith('execute_typescript')) return call;
  }

  #end({type, outcome, message, code, usage = [], metadata, timestamp}) {
    this.#begin();
    this.ended = true;
    this.status = type === 'RUN_ERROR' ? 'Failed' : outcome?.type === 'cancelled' ? 'Cancelled' : 'Succeeded';
    for (const call of this.#unanswered) change(call, {state: 'cancelled', question: undefined});
    this.waiting.clear();
    this.#add('ending', {
      message, code, duration: timestamp - this.startedAt, branch: metadata?.runwire?.branch, cost: metadata?.tanstack?.usage?.cost,
      tokens: usage.reduce((sum, {totalTokens = 0}) => sum + totalTokens, 0),
    });
  }
}

/** Changes an item, if there is one, so that it is drawn again. */
export function change(item, fields) {
  if (item) Object.assign(item, fields, {version: item.version + 1});
}
