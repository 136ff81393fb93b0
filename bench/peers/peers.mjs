// Starts what Kitbag is compared with, each in front of the same server. Each gives its name and the client's arguments.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, sendRequest } from '../../tests/support/http.mjs';
import { ROOT, TOOLS } from '../../tests/support/paths.mjs';
import { Program } from '../../tests/support/processes.mjs';
import { scratchFolder } from '../../tests/support/scratch.mjs';
import { until } from '../../tests/support/wait.mjs';

const listening = (url) => until(`${url} to listen`, () => sendRequest(url).catch(() => false));

export async function startRelay(scope, { command, args }) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/mcp`;
  new Program(scope, join(TOOLS, 'relay'), [`${port}`, command, ...args], { env: {} });
  await listening(url);
  return { name: 'Bare relay', args: ['--url', url] };
}

export async function startMcpProxy(scope, { command, args }) {
  const [port, token, home] = [await freePort(), randomBytes(32).toString('hex'), scratchFolder(scope)];
  const config = `
    proxy = { name = "bench", separator = "_", listen = { host = "127.0.0.1", port = ${port} } }
    auth = { type = "bearer", tokens = ["${token}"] }
    observability = { log_level = "error" }
    [[backends]]
    name = "bench"
    transport = "stdio"
    command = ${JSON.stringify(command)}
    args = ${JSON.stringify(args)}`;
  writeFileSync(join(home, 'proxy.toml'), config);
  new Program(scope, join(TOOLS, 'mcp-proxy/bin/mcp-proxy'), ['--config', 'proxy.toml'], { env: {}, cwd: home });
  const url = `http://127.0.0.1:${port}/`;
  await listening(url);
  return { name: 'mcp-proxy', args: ['--url', url, '--token', token] };
}

export async function startMcpHub(scope, { command, args }) {
  const [port, home] = [await freePort(), scratchFolder(scope)];
  writeFileSync(join(home, 'hub.json'), JSON.stringify({ mcpServers: { bench: { command, args } } }));
  // Without a fresh copy of its marketplace, it downloads one.
  const cache = join(home, '.local/share/mcp-hub/cache');
  mkdirSync(cache, { recursive: true });
  const marketplace = { registry: { servers: [{}] }, lastFetchedAt: Date.now(), serverDocumentation: {} };
  writeFileSync(join(cache, 'registry.json'), JSON.stringify(marketplace));
  const [loopbackOnly, hub] = ['tests/support/loopback-only.mjs', 'bench/peers/node_modules/mcp-hub/dist/cli.js'];
  const words = ['--import', join(ROOT, loopbackOnly), join(ROOT, hub), '--port', `${port}`, '--config', 'hub.json'];
  await new Program(scope, process.execPath, words, { env: { HOME: home }, cwd: home }).printed(/servers started/);
  const isReady = async () => JSON.parse((await listening(`http://127.0.0.1:${port}/api/health`)).text).state === 'ready';
  await until('mcp-hub to be ready', isReady);
  return { name: 'mcp-hub', args: ['--url', `http://127.0.0.1:${port}/mcp`, '--legacy-sse'] };
}
