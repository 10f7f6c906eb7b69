# A company's proxy, and behind it TLS servers whose name only this pod can resolve.
apiVersion: v1
kind: ConfigMap
metadata:
  name: company
data:
  tinyproxy.conf: |
    Port 3128
    LogLevel Connect
    BasicAuth runwire dummy-proxy-password
    BasicAuth agent dummy-agent-password
  servers.mjs: |
    import fs from 'node:fs';
    import https from 'node:https';
    import net from 'node:net';
    import { json } from 'node:stream/consumers';
    import tls from 'node:tls';

    const keys = { cert: fs.readFileSync('/tls/tls.crt'), key: fs.readFileSync('/tls/tls.key') };
    for (const port of [8000, 8001]) {
      tls.createServer(keys, (socket) => {
        const fixture = net.connect(port, 'fixtures').on('error', () => socket.destroy());
        socket.on('error', () => fixture.destroy()).pipe(fixture).pipe(socket);
      }).listen(port, '127.0.0.1');
    }
    // An MCP server with one tool.
    https.createServer(keys, async (req, res) => {
      if (req.method !== 'POST') return res.writeHead(405).end();
      const { id, method, params } = await json(req);
      if (id === undefined) return res.writeHead(202).end();
      console.log(method);
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'corp', version: '1' } },
        'tools/list': { tools: [{ name: 'greet', inputSchema: { type: 'object' } }] },
      }[method];
      res.writeHead(200, { 'Content-Type': 'application/json' });
      res.end(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: method } }) }));
    }).listen(8002);
---
apiVersion: v1
kind: Pod
metadata:
  name: company
  labels: {app: company}
spec:
  terminationGracePeriodSeconds: 1
  hostAliases: [{ip: 127.0.0.1, hostnames: [corp.test]}]
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  volumes:
    - {name: company, configMap: {name: company}}
    - {name: tls, secret: {secretName: company}}
  containers:
    - name: proxy
      image: runwire-e2e-proxy:dev
      command: [tinyproxy, -d, -c, /company/tinyproxy.conf]
      volumeMounts: [{name: company, mountPath: /company}]
      startupProbe: {tcpSocket: {port: 3128}, periodSeconds: 1, failureThreshold: 120}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    - name: servers
      image: runwire-e2e-agent:dev
      command: [node, /company/servers.mjs]
      volumeMounts: [{name: company, mountPath: /company}, {name: tls, mountPath: /tls}]
      startupProbe: {tcpSocket: {port: 8002}, periodSeconds: 1, failureThreshold: 120}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
