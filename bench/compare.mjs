// Measures the gateway beside the bare relay and two other gateways, in front of the same server, and prints a table.
// Kitbag runs with default settings and a stored secret, so that every call is checked, masked and recorded.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { availableParallelism, cpus } from 'node:os';
import { join, relative } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { startKitbag } from '../tests/support/kitbag.mjs';
import { KITBAG, ROOT } from '../tests/support/paths.mjs';
import { median, printTable } from './figures.mjs';
import { startMcpHub, startMcpProxy, startRelay } from './peers/peers.mjs';
import { inScope } from './timing.mjs';

const ECHO_SERVER = join(import.meta.dirname, 'echo-server.mjs');
const CLIENT = join(import.meta.dirname, 'gateway-bench.mjs');
const FIGURES = [
  { key: 'echo_p50_ms', title: 'One small call (ms)', digits: 3 },
  { key: 'calls_per_s_16', title: 'Calls a second, 16 in flight', digits: 0 },
  { key: 'blob_1mib_p50_ms', title: 'A 1 MiB result (ms)', digits: 2 },
];

/** Each is a name and the client's arguments. The relay comes first. */
async function startTargets(scope) {
  const kitbag = await startKitbag(scope, { keychain: 'no-bus' });
  const env = { API_KEY: `sk-${randomBytes(20).toString('hex')}` };
  const definition = { transport: 'stdio', command: process.execPath, args: [ECHO_SERVER], env };
  const bot = await kitbag.addBot('bench', { servers: [await kitbag.connectServer('bench', definition)] });

  const targets = [
    await startRelay(scope, definition),
    { name: 'Kitbag, HTTP', args: [`--url=${kitbag.url}/mcp`, `--token=${bot.token}`] },
    { name: 'Kitbag, bridge', args: ['--', KITBAG, 'bridge', '--bot', bot.id] },
    await startMcpProxy(scope, definition),
    await startMcpHub(scope, definition),
  ];
  return targets.map((target) => ({ ...target, env: kitbag.env, rounds: [] }));
}

async function measure(targets, rounds, seconds) {
  for (let round = 0; round < rounds; round++) {
    console.error(`Round ${round + 1} of ${rounds}`);
    // Each round starts with another target, so that none always follows the same one.
    for (let turn = 0; turn < targets.length; turn++) {
      const target = targets[(round + turn) % targets.length];
      const args = [CLIENT, '--seconds', seconds, ...target.args];
      const { stdout } = await promisify(execFile)(process.execPath, args, { env: target.env });
      target.rounds.push(JSON.parse(stdout));
    }
  }
}

function table(targets) {
  const figure = (target, key) => median(target.rounds.map((round) => round[key]));
  const cell = (target, { key, digits }) => {
    const value = figure(target, key);
    const ratio = target === targets[0] ? '' : ` (${(value / figure(targets[0], key)).toFixed(2)}×)`;
    return value.toFixed(digits) + ratio;
  };
  return [
    ['', ...targets.map(({ name }) => name)],
    ...FIGURES.map((what) => [what.title, ...targets.map((target) => cell(target, what))]),
  ];
}

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '5' }, seconds: { type: 'string', default: '2' } },
});
const rounds = Number(values.rounds);
assert.ok(Number.isInteger(rounds) && rounds > 0, '--rounds takes a whole number above zero');

await inScope(async (scope) => {
  const targets = await startTargets(scope);
  await measure(targets, rounds, values.seconds);
  console.log(`\n${relative(ROOT, KITBAG)} on ${availableParallelism()} cores of ${cpus()[0].model}.`);
  console.log(`Medians of ${rounds} interleaved rounds, with the ratio to the relay in brackets.\n`);
  printTable(table(targets));
});
