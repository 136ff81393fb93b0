// Each limit on size, just under and just over, within caps on memory and time. Those on time are in clock.test.mjs.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { userServers } from '../api/setup.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { assertProblem, startKitbag } from '../support/kitbag.mjs';
import { KITBAG } from '../support/paths.mjs';
import { Program } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';
import { MIB, callMessage, rawCall, unrulyServer, withinCaps } from './setup.mjs';

const kitbag = await startKitbag({ after }, { keychain: 'no-bus' });
const configProblem = async () => (await kitbag.get('/api/status')).config_problem?.error;
const parse = (text) => kitbag.request('POST', '/api/mcp/parse', { text });
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const entries = (length) => Object.fromEntries(Array.from({ length }, (_, n) => [`s${n}`, { command: `run${n}` }]));

/** A test whose `under` and `over` each keep within the caps. They are given what `prepare` resolves with. */
function limit(name, caps, { prepare, under, over }) {
  test(name, async (t) => {
    kitbag.writeConfig({});
    const prepared = await prepare?.(t);
    await withinCaps(kitbag, caps, () => under(prepared));
    await withinCaps(kitbag, caps, () => over(prepared));
  });
}

async function unrulyBot(t) {
  const bot = await kitbag.addBot('bot', { servers: [await kitbag.connectServer('big', unrulyServer())] });
  t.after(() => kitbag.delete(`/api/bots/${bot.id}`));
  return bot;
}

function assertRefused(answer, words) {
  assertProblem(answer, 413);
  assert.match(answer.body.error, words);
}

const page = (bytes) => '```\nnpx -y notes-mcp\n```\n'.padEnd(bytes, 'Some words about it, and a [link](#top).\n');
limit(
  'pasted text of 1 MiB',
  { mib: 64, seconds: 20 },
  {
    under: async () => assert.equal((await parse(page(MIB))).status, 200),
    over: async () => assertRefused(await parse(page(MIB + 1)), /1 MiB/),
  },
);

const configOf = (bytes) => `${'{"mcpServers": {"a": {"command": "run"}}} //'.padEnd(bytes - 1, 'x')}\n`;
limit(
  'a config file of 16 MiB',
  { mib: 160, seconds: 20 },
  {
    async under() {
      kitbag.writeConfig(configOf(16 * MIB));
      assert.deepEqual([await configProblem(), (await userServers(kitbag)).length], [undefined, 1]);
    },
    async over() {
      kitbag.writeConfig(configOf(16 * MIB + 1));
      assert.match(await configProblem(), /16 MiB/);
    },
  },
);

const sizedResult = async (bot, bytes) =>
  (await rawCall(kitbag, bot, 'mcp__big__sized', { bytes })).result.content[0].text;
limit(
  "a server's message of 64 MiB",
  { mib: 300, seconds: 30 },
  {
    prepare: unrulyBot,
    under: async (bot) => assert.ok((await sizedResult(bot, 64 * MIB)).length > 64 * MIB - 100),
    over: async (bot) => assert.match(await sizedResult(bot, 64 * MIB + 1), /64 MiB/),
  },
);

const pingOf = (bytes) => `${'{"jsonrpc":"2.0","id":7,"method":"ping","params":{"filler":"'.padEnd(bytes - 3, 'x')}"}}`;
limit(
  "a bot's message of 64 MiB, over HTTP",
  { mib: 200, seconds: 20 },
  {
    prepare: unrulyBot,
    async under({ token }) {
      assert.deepEqual((await kitbag.request('POST', '/mcp', pingOf(64 * MIB), { token })).body.result, {});
    },
    async over({ token }) {
      // The head alone is enough to refuse it.
      const headers = { 'content-length': `${64 * MIB + 1}` };
      const { status, text } = await kitbag.request('POST', '/mcp', '{', { token, headers });
      assert.deepEqual([status, /64 MiB/.test(text)], [413, true]);
    },
  },
);

limit(
  "a bot's message of 64 MiB, over the bridge",
  { mib: 200, seconds: 20 },
  {
    prepare: async (t) => new Program(t, KITBAG, ['bridge', '--bot', (await unrulyBot(t)).id], { env: kitbag.env }),
    async under(bridge) {
      bridge.child.stdin.write(`${pingOf(64 * MIB)}\n`);
      await bridge.printed(/"id":7,"result"/);
    },
    async over(bridge) {
      bridge.child.stdin.write(`${pingOf(64 * MIB + 1)}\n${JSON.stringify(callMessage('mcp__big__twice'))}\n`);
      await bridge.printed(/64 MiB[^]*First/);
    },
  },
);

// Each counts the levels around the nested part too.
const deepCall = (bot, depth) =>
  rawCall(kitbag, bot, 'mcp__big__sized', { bytes: 100, extra: JSON.parse(nested(depth - 3)) });
const deepResult = async (bot, depth) => (await rawCall(kitbag, bot, 'mcp__big__nested', { depth: depth - 2 })).result;
const deepConfig = (depth) => `{"mcpServers": {"a": {"command": "run", "extra": ${nested(depth - 3)}}}}`;
limit(
  'JSON 128 levels deep, in a call, a result, a paste and a config file',
  { mib: 32, seconds: 5 },
  {
    prepare: unrulyBot,
    async under(bot) {
      assert.equal((await deepCall(bot, 128)).result.isError, undefined);
      assert.equal(JSON.stringify((await deepResult(bot, 128)).extra), nested(126));
      assert.equal((await parse(deepConfig(128))).status, 200);
      const config = kitbag.readConfig();
      kitbag.writeConfig(config.replace('{', `{"extra": ${nested(127)},`));
      assert.equal(await configProblem(), undefined);
    },
    async over(bot) {
      assert.match((await deepCall(bot, 129)).error.message, /128 levels/);
      assert.match((await deepResult(bot, 129)).content[0].text, /128 levels/);
      assertRefused(await parse(deepConfig(129)), /128 levels/);
      kitbag.writeConfig(deepConfig(129));
      assert.match(await configProblem(), /128 levels/);
    },
  },
);

limit(
  '1,000 servers',
  { mib: 64, seconds: 20 },
  {
    async under() {
      assert.equal((await parse(JSON.stringify({ mcpServers: entries(1000) }))).status, 200);
      kitbag.writeConfig({ mcpServers: entries(999) });
      await kitbag.addServer('last', { command: 'run' });
    },
    async over() {
      assertRefused(await parse(JSON.stringify({ mcpServers: entries(1001) })), /1,?000 servers/);
      assertRefused(await kitbag.request('POST', '/api/mcp/servers', { name: 'more', command: 'run' }), /1,?000/);
      kitbag.writeConfig({ mcpServers: entries(1001) });
      assert.match(await configProblem(), /1,?000 servers/);
    },
  },
);

const withTools = async (count) => kitbag.testServer(await kitbag.addServer(`with${count}`, unrulyServer(`${count}`)));
limit(
  '10,000 tools of one server',
  { mib: 128, seconds: 30 },
  {
    under: async () => assert.equal((await withTools(10_000)).tools.length, 10_000),
    async over() {
      const { code, error } = await withTools(10_001);
      assert.deepEqual([code, /10,?000/.test(error)], ['too_large', true]);
    },
  },
);

async function keptOutput(t, bytes) {
  // The fixture adds a line feed.
  const stderr = `${'first\n'.padEnd(bytes - 6, 'filler\n')}\nlast`;
  const server = await kitbag.addServer(`prints${bytes}`, stdioFixture(t, { stderr, exitCode: 1 }).definition);
  return (await kitbag.testServer(server)).stderr_tail.trim();
}
limit(
  "64 KiB of a server's output",
  { mib: 32, seconds: 10 },
  {
    prepare: (t) => t,
    under: async (t) => assert.match(await keptOutput(t, 64 * 1024), /^first\n[^]{65000,}last$/),
    over: async (t) => assert.match(await keptOutput(t, 64 * 1024 + 1), /^filler\n[^]{65000,}last$/),
  },
);

async function recorded(bot, text) {
  await rawCall(kitbag, bot, 'mcp__big__echo', { text });
  const newest = async () => (await kitbag.get(`/api/activity?bot_id=${bot.id}`)).items[0];
  return until('the call to be recorded', async () => (await newest())?.result);
}
limit(
  '4,000 characters of a recorded result',
  { mib: 32, seconds: 5 },
  {
    prepare: unrulyBot,
    under: async (bot) => assert.equal(await recorded(bot, '😀'.repeat(4000)), '😀'.repeat(4000)),
    over: async (bot) => assert.equal(await recorded(bot, '🙂'.repeat(4001)), '🙂'.repeat(4000)),
  },
);
