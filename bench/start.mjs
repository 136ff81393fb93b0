// Measures how long a server takes to start under Kitbag, beside plain `npx -y` and `uvx`, and prints a table.
// Both are installed already. npm and uv ask sources on loopback, which answer sooner than the real ones would.
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { prepareComputer } from '../tests/runtimes/setup.mjs';
import { callForText, connectOverHttp } from '../tests/support/clients.mjs';
import { npxServer, TIME_SERVER } from '../tests/support/real-servers.mjs';
import { median, printTable } from './figures.mjs';
import { inScope } from './timing.mjs';

const SERVERS = [
  { name: 'memory', title: 'server-memory (npx -y)', definition: npxServer('memory'), tool: 'read_graph', args: {} },
  {
    name: 'time',
    title: 'mcp-server-time (uvx)',
    definition: TIME_SERVER,
    tool: 'get_current_time',
    args: { timezone: 'UTC' },
  },
];

/** From starting the command to the answer of a first call. */
async function startPlainly(kitbag, { definition: { command, args }, tool, args: toolArgs }) {
  const client = new Client({ name: 'bench', version: '1.0.0' });
  const started = performance.now();
  await client.connect(
    new StdioClientTransport({ command, args, env: kitbag.env, cwd: kitbag.userHome, stderr: 'ignore' }),
  );
  await callForText(client, tool, toolArgs);
  const elapsed = performance.now() - started;
  await client.close();
  return elapsed;
}

/** A new bot's first call, which starts its own copy of the server. */
async function startInKitbag(kitbag, { server, name, tool, args }) {
  const bot = await kitbag.addBot('bench', { servers: [server], approval_mode: 'never_ask' });
  const client = await connectOverHttp(kitbag, bot);
  const started = performance.now();
  await callForText(client, `mcp__${name}__${tool}`, args);
  const elapsed = performance.now() - started;
  await client.close();
  await kitbag.delete(`/api/bots/${bot.id}`);
  return elapsed;
}

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '5' }, seconds: { type: 'string' } } });
const rounds = Number(values.rounds);
assert.ok(Number.isInteger(rounds) && rounds > 0, '--rounds takes a whole number above zero');

await inScope(async (scope) => {
  const { kitbag } = await prepareComputer(scope);
  await kitbag.start();
  const rows = [['Start and first call (ms)', 'Plain command', 'Kitbag']];
  for (const subject of SERVERS) {
    console.error(`Starting ${subject.title}`);
    const server = await kitbag.connectServer(subject.name, subject.definition);
    await startPlainly(kitbag, subject);
    const [plain, direct] = [[], []];
    for (let round = 0; round < rounds; round++) {
      plain.push(await startPlainly(kitbag, subject));
      direct.push(await startInKitbag(kitbag, { ...subject, server }));
    }
    const ratio = (median(direct) / median(plain)).toFixed(2);
    rows.push([subject.title, median(plain).toFixed(0), `${median(direct).toFixed(0)} (${ratio}×)`]);
  }
  console.log(`\nMedians of ${rounds} interleaved starts, with the ratio to the plain command in brackets.\n`);
  printTable(rows);
});
