// A server whose one tool, `attempt`, does what it is told and answers "ok: …" or the error's code.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';

const connect = (...where) =>
  new Promise((resolve, reject) => {
    const socket = net.connect(...where, () => resolve(void socket.destroy())).on('error', reject);
  });

const ACTIONS = {
  read: (path) => fs.readFileSync(path, 'utf8'),
  list: (path) => fs.readdirSync(path).join(),
  write(path) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, 'from the server');
  },
  empty: (path) => fs.closeSync(fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_TRUNC)),
  remove: (path) => fs.unlinkSync(path),
  rename: (from, to) => fs.renameSync(from, to),
  link: (target, path) => fs.symlinkSync(target, path),
  connectToSocket: (path) => connect(path),
  connectToPort: (port) => connect(port, '127.0.0.1'),
  async listenAndConnect(path) {
    const server = net.createServer();
    await new Promise((resolve, reject) => server.on('error', reject).listen(path, resolve));
    await connect(path).finally(() => server.close());
  },
  askKeychain: (bus) =>
    execFileSync('secret-tool', ['search', '--all', 'service', 'kitbag'], {
      env: { ...process.env, DBUS_SESSION_BUS_ADDRESS: bus },
      stdio: 'pipe',
    }),
  refuse: (words) => Promise.reject(new Error(words)),
  home: os.homedir,
  temp: os.tmpdir,
  variable: (name) => process.env[name],
};

const saying = (text) => ({ content: [{ type: 'text', text }] });

/** With `fails`, an error fails the call, as it would in a real server. */
async function attempt({ action, args, fails }) {
  try {
    return saying(`ok: ${(await ACTIONS[action](...args)) ?? ''}`);
  } catch (error) {
    return fails ? { ...saying(error.message), isError: true } : saying(error.code ?? `exit ${error.status}`);
  }
}

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'prober', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'attempt', inputSchema: { type: 'object' } }] }),
  'tools/call': ({ arguments: given }) => attempt(given),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const unknown = { error: { code: -32601, message: 'Method not found' } };
  const outcome = METHODS[method] ? { result: await METHODS[method](params) } : unknown;
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}
