#!/usr/bin/env node
// usage: node stop.mjs <url> <token> <thread> <prompt>
// Sends the prompt with TanStack AI's client, and presses stop at the first text.
import { ChatClient, fetchServerSentEvents } from '@tanstack/ai-client'

const [url, token, threadId, prompt] = process.argv.slice(2)
let cancel
const connection = fetchServerSentEvents(url, {
  headers: { Authorization: `Bearer ${token}` },
  cancelUrl: `${url}/cancel`,
  fetchClient(target, init) {
    const response = fetch(target, init)
    if (target.endsWith('/cancel')) cancel = response
    return response
  },
})
const client = new ChatClient({ threadId, connection, onChunk: (chunk) => chunk.type === 'TEXT_MESSAGE_CONTENT' && client.stop() })
await client.sendMessage(prompt)
await new Promise(setImmediate)
const status = (await cancel)?.status
if (status !== 202) throw new Error(`the cancel request got ${status}; the client says ${client.getError()}`)
