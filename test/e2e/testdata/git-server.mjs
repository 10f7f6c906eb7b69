// Serves /tmp/git/app.git over HTTP, to those who have the token in $TOKEN. They may push.
import { execFileSync, spawn } from 'node:child_process';
import http from 'node:http';

const root = '/tmp/git';
execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', `${root}/app.git`]);
process.on('SIGTERM', () => process.exit());

http.createServer((req, res) => {
  const login = Buffer.from((req.headers.authorization ?? '').replace(/^Basic /, ''), 'base64').toString();
  if (login.slice(login.indexOf(':') + 1) !== process.env.TOKEN) {
    return res.writeHead(401, { 'WWW-Authenticate': 'Basic realm="git"' }).end();
  }
  const [path, query = ''] = req.url.split('?');
  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: {
      PATH: process.env.PATH, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'user',
      REQUEST_METHOD: req.method, PATH_INFO: path, QUERY_STRING: query, CONTENT_TYPE: req.headers['content-type'],
      HTTP_CONTENT_ENCODING: req.headers['content-encoding'], GIT_PROTOCOL: req.headers['git-protocol'],
    },
  });
  req.pipe(backend.stdin).on('error', () => {});
  const chunks = [];
  backend.stdout.on('data', (chunk) => chunks.push(chunk)).on('end', () => {
    const reply = Buffer.concat(chunks);
    const gap = reply.indexOf('\r\n\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(reply.subarray(0, gap).toString().split('\r\n').map((line) => line.split(': ')));
    res.writeHead(parseInt(Status), headers).end(reply.subarray(gap + 4));
  });
}).listen(8000);
