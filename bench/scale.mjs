// usage: scale.mjs [--calls N]. Times the API and the screens with as much as Kitbag holds.
import { execFileSync } from 'node:child_process';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { memoryOf } from '../tests/resilience/setup.mjs';
import { httpFixture } from '../tests/support/fixture.mjs';
import { openRequest } from '../tests/support/http.mjs';
import { startKitbag } from '../tests/support/kitbag.mjs';
import { KITBAG } from '../tests/support/paths.mjs';
import { DAY_MS, inRecord, isIndexed } from '../tests/support/record.mjs';
import { connect } from './gateway-bench.mjs';
import { timeScreens } from './scale-screens.mjs';
import { elapsedMs, inScope, medianMs, times } from './timing.mjs';

const ROUNDS = 7;
const calls = Number(parseArgs({ options: { calls: { type: 'string', default: '1000000' } } }).values.calls);
const report = (what, value, unit) => console.log(`| ${what} | ${value.toFixed(1)} ${unit} |`);
const tool = (index) => ({
  name: `tool_${index}`,
  description: `Does thing number ${index} to a record, and says how that went. `.repeat(3),
  inputSchema: { type: 'object', properties: { id: { type: 'string', description: 'The record to work on.' } } },
});

/** A month of calls, by four bots in turn. One in 5,000 fails, and only the second bot's say 東京. */
function fillRecord(kitbag, bots) {
  const script = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${calls})
    INSERT INTO calls (id, started_at, bot_id, bot_name, server, tool, name, status, duration_ms, arguments, result)
    SELECT i, ${Date.now()} - (${calls} - i) * ${29 * DAY_MS} / ${calls},
           CASE i % 4 ${bots.map(({ id }, index) => `WHEN ${index} THEN '${id}'`).join(' ')} END, 'bench' || (i % 4),
           'server' || (i / 4 % 1000), 'tool_1', 'mcp__server__tool_1', IIF(i % 5000, 'ok', 'error'), 3,
           '{"id":"record' || i || 'x"}', IIF(i % 4 = 1, 'Saved in 東京.', 'Saved.') FROM n`;
  inRecord(kitbag, { script });
}

async function timeActivity(kitbag, get, { id: bot_id }) {
  for (const [what, filter] of [
    ['whole', {}],
    ['one bot', { bot_id }],
    ['one server', { server: 'server7' }],
    ['failures only', { status: 'error' }],
    ['a rare word', { search: 'record1234x' }],
    ['a common word', { search: 'saved' }],
    ['one letter that no call has', { search: 'z' }],
    ['two letters that no call has', { search: 'zq' }],
    ['two Japanese characters', { search: '東京' }],
    ["one bot's failures, searched", { bot_id, status: 'error', search: 'saved' }],
    ['one bot and server, a rare word', { bot_id, server: 'server7', search: 'record1234x' }],
    ["one bot, a word in all of another's calls and none of its own", { bot_id, search: '東京' }],
    ['the same, with a long word that all have', { bot_id, search: 'mcp__server__tool_1 東京' }],
    ['a word that every call has all the parts of', { search: 'server__server' }],
  ]) {
    const time = (path, more) => medianMs(3, get(`${path}?${new URLSearchParams({ ...filter, ...more })}`));
    const taken = [
      await time('/api/activity', { quick: true }),
      await time('/api/activity'),
      await time('/api/activity/counts'),
    ];
    console.log(
      `| Activity, ${what}: first answer; full page; chart | ${taken.map((ms) => ms.toFixed(1)).join('; ')} ms |`,
    );
  }
  const memory = memoryOf(kitbag.program, 'VmRSS');
  const headers = { authorization: `Bearer ${kitbag.token}` };
  const exporting = elapsedMs(async () => {
    await finished((await openRequest(`${kitbag.url}/api/activity/export?format=csv`, { headers })).resume());
  });
  report('Activity, while it is exported', await medianMs(ROUNDS, get('/api/activity')), 'ms');
  report('Exporting all of it as CSV', (await exporting) / 1000, 's');
  report('Memory that the export added', memoryOf(kitbag.program, 'VmRSS') - memory, 'MiB');
}

async function crowded(scope) {
  const kitbag = await startKitbag(scope, { keychain: 'no-bus' });
  const { url } = await httpFixture(scope, { tools: times(10, tool) });
  kitbag.writeConfig({ mcpServers: Object.fromEntries(times(1000, (index) => [`server${index}`, { url }])) });
  const servers = await kitbag.get('/api/mcp/servers');
  for (const server of servers) await kitbag.testServer(server);
  const bots = await Promise.all(times(4, (index) => kitbag.addBot(`bench${index}`, { all_servers: true })));
  await kitbag.stop();
  fillRecord(kitbag, bots);
  await kitbag.start();
  const indexing = await elapsedMs(async () => {
    while (!isIndexed(kitbag)) await sleep(1000);
  });
  report('Indexing them, which waits for a pause in calls', indexing / 1000, 's');

  const client = await connect({ url: `${kitbag.url}/mcp`, token: bots[0].token });
  const get = (path) => () => kitbag.get(path).then(() => void (kitbag.answers.length = 0));
  for (const [what, work] of [
    ['Servers', get('/api/mcp/servers')],
    ['Bots', get('/api/bots')],
    ["A bot's 10,000 tools", client.listTools],
    ['Saving one server', (round) => kitbag.put(`/api/mcp/servers/${servers[500].id}`, { title: `Round ${round}` })],
    ['`kitbag status`', () => execFileSync(KITBAG, ['status'], { env: kitbag.env })],
  ]) {
    report(what, await medianMs(ROUNDS, work), 'ms');
  }
  client.close();
  await timeActivity(kitbag, get, bots[0]);
  for (const [what, ms] of await timeScreens(scope, kitbag)) report(`Screen: ${what}`, ms, 'ms');
}

await inScope(crowded);
