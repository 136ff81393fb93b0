// An office's network on loopback: its own certificate authority, and a proxy. Names under office.invalid exist only
// inside that proxy.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { defer } from './cleanup.mjs';
import { scratchFolder } from './scratch.mjs';

/** `trust` is the environment in which a program trusts the authority. */
export function prepareOffice(scope) {
  const folder = scratchFolder(scope);
  makeCertificate(folder, 'ca', '');
  const signed = '-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE';
  const site = makeCertificate(folder, 'site', `${signed} -addext subjectAltName=IP:127.0.0.1,DNS:*.office.invalid`);
  return {
    trust: { SSL_CERT_FILE: join(folder, 'ca.pem') },
    serveWithTls: async (scope, handle) => `https://127.0.0.1:${await listen(scope, https.createServer(site, handle))}`,
    startProxy: (scope) => startProxy(scope, site),
  };
}

function makeCertificate(folder, name, options) {
  const common = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`;
  const args = `${common} -keyout ${name}.key -out ${name}.pem ${options}`.trim().split(' ');
  execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
  return { key: readFileSync(join(folder, `${name}.key`)), cert: readFileSync(join(folder, `${name}.pem`)) };
}

async function listen(scope, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(scope, () => server.close().closeAllConnections());
  return server.address().port;
}

/** A proxy that reaches only what was started through its `serve`. `asked` holds each target and login. */
async function startProxy(scope, site) {
  const ports = new Map();
  const asked = new Map();
  const server = http.createServer((request, response) => {
    asked.set(request.url, request.headers['proxy-authorization']);
    response.writeHead(502).end();
  });
  server.on('connect', (request, socket) => {
    asked.set(request.url, request.headers['proxy-authorization']);
    defer(scope, () => socket.destroy());
    if (!ports.has(request.url)) return socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(ports.get(request.url), '127.0.0.1'), socket, () => {});
  });
  const serve = async (scope, handle, name) => {
    ports.set(`${name}.office.invalid:443`, await listen(scope, https.createServer(site, handle)));
    return `https://${name}.office.invalid`;
  };
  return { port: await listen(scope, server), asked, serve };
}
