// An MCP server with one tool, whose result holds a page.
import http from 'node:http';
import { json } from 'node:stream/consumers';

http.createServer(async (request, response) => {
  if (request.headers['x-key'] !== 'dummy-key-for-the-tools') return response.writeHead(401).end();
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method, params } = await json(request);
  if (id === undefined) return response.writeHead(202).end();
  const city = params?.arguments?.city;
  const result = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'weather', version: '1' } },
    'tools/list': { tools: [{ name: 'weather', inputSchema: { type: 'object', properties: { city: { type: 'string' } } } }] },
    'tools/call': {
      isError: !city,
      content: [{ type: 'text', text: `Sunny in ${city}` }, { type: 'resource', resource: { uri: 'ui://sun', mimeType: 'text/html', text: '<p>☀</p>' } }],
    },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}).listen(9000);
