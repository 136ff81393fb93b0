// usage: hot-code.mjs LINK_MAP. Runs an ordinary day of `kitbag serve` under callgrind, and prints a linker script that
// puts the functions that it used side by side, those of a call first.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startKitbag } from '../tests/support/kitbag.mjs';
import { KITBAG } from '../tests/support/paths.mjs';
import { Program } from '../tests/support/processes.mjs';
import { scratchFolder } from '../tests/support/scratch.mjs';
import { connect } from './gateway-bench.mjs';
import { inScope, times } from './timing.mjs';

const CALLS = 500;
const ECHO_SERVER = {
  transport: 'stdio',
  command: process.execPath,
  args: [join(import.meta.dirname, 'echo-server.mjs')],
};
/** These choose their code by what the processor and the kernel offer, and valgrind offers less. */
const UNSEEN = ['sha2', 'landlock', 'seccompiler', 'kitbag_os'];

/** `launcher` is what each bridge is run with. */
async function useKitbag(kitbag, launcher = []) {
  const server = await kitbag.connectServer(`echo${Date.now()}`, {
    ...ECHO_SERVER,
    env: { API_KEY: `sk-${crypto.randomUUID()}` },
  });
  const bot = await kitbag.addBot(server.name, { servers: [server] });
  const environment = Object.entries(kitbag.env).map((pair) => pair.join('='));
  const bridge = { command: ['env', '-i', ...environment, ...launcher, KITBAG, 'bridge', '--bot', bot.id] };
  for (const target of [{ url: `${kitbag.url}/mcp`, token: bot.token }, bridge]) {
    const client = await connect(target);
    const call = (tool, args) =>
      client.request('tools/call', { name: `mcp__${server.name}__${tool}`, arguments: args });
    await client.listTools();
    for (const text of times(CALLS, String)) await call('echo', { text });
    await call('blob', { bytes: 100_000 });
    client.close();
  }
  for (const route of ['status', 'mcp/servers', 'bots', 'approvals', 'activity']) await kitbag.get(`/api/${route}`);
}

async function profile(scope, keychain) {
  const [kitbag, folder] = [await startKitbag(scope, { keychain }), scratchFolder(scope)];
  await useKitbag(kitbag);
  await kitbag.stop();
  const options = [
    '--dump-instr=yes',
    '--compress-pos=no',
    '--compress-strings=no',
    `--callgrind-out-file=${folder}/%p`,
  ];
  const [valgrind, ...words] = ['/usr/bin/valgrind', '--quiet', '--tool=callgrind', ...options];
  const program = new Program(scope, valgrind, [...words, KITBAG, 'serve', '--port', '0'], { env: kitbag.env });
  await kitbag.attach();
  await useKitbag(kitbag, [valgrind, ...words]);
  // The record is indexed once calls pause, and spare threads end later still.
  await sleep(15_000);
  await program.stop();
  return readdirSync(folder)
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('\n');
}

/** Each of the program's instructions that ran, and how often. */
function* instructions(text) {
  let [isOwn, isCall] = [false, false];
  for (const line of text.split('\n')) {
    if (line.startsWith('ob=')) isOwn = line.endsWith('/kitbag');
    if (isOwn && !isCall && line.startsWith('0x')) yield line.split(' ').map(Number);
    isCall = line.startsWith('calls=');
  }
}

/** The functions in lld's map, by address. Their patterns leave out the hashes, which differ between builds. */
function functions(map) {
  const rows = map.matchAll(/^ *(\w+) +\w+ +\w+ +\d+ +\S*?(?:\/lib(\w+)-\w+\.rlib\(\S+)?:\((\.text\.\S+)\)$/gm);
  return Array.from(rows, ([, address, crate, section]) => ({
    start: parseInt(address, 16),
    files: crate ? `*/lib${crate}-*.rlib:*` : '*',
    section: section.replace(/17h[0-9a-f]{16}E.*/, '17h*'),
  }));
}

function containing(all, address) {
  let [low, high] = [0, all.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    [low, high] = all[middle].start <= address ? [middle, high] : [low, middle];
  }
  return all[low];
}

function rules(chosen) {
  const files = [...new Set(chosen.map(({ files }) => files))].sort();
  const sections = (file) => new Set(chosen.flatMap(({ files, section }) => (files === file ? [section] : [])).sort());
  return files.map((file) => `${file}(\n${[...sections(file)].join('\n')}\n)`).join('\n');
}

const all = functions(readFileSync(process.argv[2], 'utf8'));
for (const keychain of ['unlocked', 'no-bus']) {
  for (const [address, , count] of instructions(await inScope((scope) => profile(scope, keychain)))) {
    const used = containing(all, address);
    used.entries = (used.entries ?? 0) + (address === used.start ? count : 0);
  }
}
const isOnCallPath = ({ entries, files }) => entries >= 2 * CALLS && !files.includes('sqlite');
assert.ok(all.filter(isOnCallPath).length > 100, 'the profile does not match the map');
console.log(`/* Written by scripts/order-code. */
SECTIONS { .text.used : {
${rules(all.filter(isOnCallPath))}
${UNSEEN.map((crate) => `*/lib${crate}-*.rlib:*(.text.*)`).join('\n')}
${rules(all.filter((one) => one.entries !== undefined && !isOnCallPath(one)))}
} } INSERT BEFORE .text;`);
