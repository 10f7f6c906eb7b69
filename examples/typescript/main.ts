// Starts a run with TanStack AI's own connection, and reads each chunk.value typed by chunk.name.
import { randomUUID } from 'node:crypto'
import type { ChatStream, KnownCustomEvent, StreamChunk } from '@tanstack/ai'
import { fetchServerSentEvents } from '@tanstack/ai-client'

const { RUNWIRE_URL, RUNWIRE_TOKEN, RUNWIRE_NAMESPACE = 'default' } = process.env
const [sandbox, prompt] = process.argv.slice(2)
if (!RUNWIRE_URL || !sandbox || !prompt) {
  console.error('usage: RUNWIRE_URL=… RUNWIRE_TOKEN=… npm start -- SANDBOX PROMPT')
  process.exit(2)
}

// An app's own events may have any name and value, so only the names read below get through.
const names = new Set<string>(['sandbox.file', 'sandbox.file.diff', 'file.changed'] satisfies KnownCustomEvent['name'][])

function isKnown(chunk: StreamChunk): chunk is KnownCustomEvent {
  return chunk.type === 'CUSTOM' && (names.has(chunk.name) || /^(claude-code|codex|grok-build|opencode)\.session-id$/.test(chunk.name))
}

async function* run(content: string): ChatStream {
  const connection = fetchServerSentEvents(`${RUNWIRE_URL}/v1/namespaces/${RUNWIRE_NAMESPACE}/sandboxes/${sandbox}/chat`, {
    headers: { Authorization: `Bearer ${RUNWIRE_TOKEN}` },
  })
  const ids = { threadId: randomUUID(), runId: randomUUID() }
  for await (const chunk of connection.connect([{ role: 'user', content }], undefined, undefined, ids)) {
    if (isKnown(chunk)) yield chunk
    else if (chunk.type !== 'CUSTOM') yield chunk
  }
}

// What an agent wrote must not drive the terminal.
const print = (text: string) => process.stdout.write(text.replace(/[^\P{Cc}\n\t]/gu, ''))

for await (const chunk of run(prompt)) {
  if (chunk.type === 'TEXT_MESSAGE_CONTENT') print(chunk.delta)
  else if (chunk.type === 'TEXT_MESSAGE_END') print('\n')
  else if (chunk.type === 'RUN_ERROR') {
    print(`failed: ${chunk.message}\n`)
    process.exitCode = 1
  } else if (chunk.type === 'CUSTOM') {
    if (chunk.name === 'sandbox.file') print(`${chunk.value.type} ${chunk.value.path}\n`)
    else if (chunk.name === 'sandbox.file.diff') print(chunk.value.diff)
    else if (chunk.name === 'file.changed') print(`the patch has ${chunk.value.diff.length} characters\n`)
    else if ('sessionId' in chunk.value) print(`session ${chunk.value.sessionId}\n`)
  }
}
