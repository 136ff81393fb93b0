// Measures what Kitbag costs when it does nothing: its start, its memory, its wakings, and a bridge's memory.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startKitbag } from '../tests/support/kitbag.mjs';
import { KITBAG } from '../tests/support/paths.mjs';
import { Program, processesWithHome } from '../tests/support/processes.mjs';
import { printTable } from './figures.mjs';
import { connect } from './gateway-bench.mjs';
import { inScope, medianOf, times } from './timing.mjs';

const ECHO_SERVER = join(import.meta.dirname, 'echo-server.mjs');
const SLOW_SERVER = { command: process.execPath, args: [ECHO_SERVER, '--tools', '23', '--start-delay-ms', '500'] };

const total = (text, field) =>
  [...text.matchAll(new RegExp(`^(?:${field}):\\s+(\\d+)`, 'gm'))].reduce((sum, [, count]) => sum + Number(count), 0);
const mebibytes = (pid, field) => (total(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'), field) / 1024).toFixed(1);
const running = (kitbag, word) => processesWithHome(kitbag.userHome).filter(({ argv }) => argv.includes(word));

function wakings(pid) {
  const threads = readdirSync(`/proc/${pid}/task`).map((id) => readFileSync(`/proc/${pid}/task/${id}/status`, 'utf8'));
  return total(threads.join(''), 'voluntary_ctxt_switches');
}

async function startAndList(scope, kitbag, bot) {
  const start = performance.now();
  const program = new Program(scope, KITBAG, ['serve', '--port', '0'], { env: kitbag.env });
  await once(program.child.stdout, 'data');
  const client = await connect({ url: `${program.stdout.match(/http:\S+/)[0]}/mcp`, token: bot.token });
  assert.equal((await client.listTools()).length, 500);
  const ms = performance.now() - start;
  client.close();
  assert.equal(readFileSync(`/proc/${program.pid}/task/${program.pid}/children`, 'utf8'), '', 'a server was started');
  return { ms, program };
}

await inScope(async (scope) => {
  const kitbag = await startKitbag(scope, { keychain: 'no-bus' });
  const add = (index) =>
    kitbag.connectServer(`server${index}`, {
      transport: 'stdio',
      ...SLOW_SERVER,
      env: { API_KEY: `sk-${crypto.randomUUID()}` },
    });
  await Promise.all(times(20, add));
  const bot = await kitbag.addBot('bench', { all_servers: true });
  await kitbag.stop();
  const startMs = await medianOf(7, async () => {
    const { ms, program } = await startAndList(scope, kitbag, bot);
    await program.stop();
    return ms;
  });

  const { pid } = (await startAndList(scope, kitbag, bot)).program;
  const rows = [
    ['With 20 servers', ''],
    ['From start to 500 tools listed (ms)', startMs.toFixed(0)],
  ];
  const noteMemory = (when) =>
    rows.push([`Memory ${when} (MiB): resident; its own`, `${mebibytes(pid, 'Rss')}; ${mebibytes(pid, 'Anonymous')}`]);
  // Longer than a spare thread is kept.
  await sleep(15_000);
  noteMemory('after that list');

  const environment = Object.entries(kitbag.env).map(([name, value]) => `${name}=${value}`);
  const app = await connect({ command: ['env', '-i', ...environment, KITBAG, 'bridge', '--bot', bot.id] });
  const call = (index, tool, args) =>
    app.request('tools/call', { name: `mcp__server${index}__${tool}`, arguments: args });
  await Promise.all(times(20, (index) => call(index, 'echo', { text: 'Hello' })));
  await call(0, 'blob', { bytes: 2 ** 20 });
  await sleep(15_000);
  noteMemory('with all 20 running');
  const [bridge] = running(kitbag, 'bridge');
  rows.push([
    "A bridge's private memory, after a 1 MiB result (MiB)",
    mebibytes(bridge.pid, 'Private_Clean|Private_Dirty'),
  ]);
  const before = wakings(pid) + wakings(bridge.pid);
  await sleep(5000);
  rows.push(['Threads of either woken in five idle seconds', `${wakings(pid) + wakings(bridge.pid) - before}`]);
  app.close();
  printTable(rows);
});
