// The fixture and its child ignore a closed input and SIGTERM, and must be gone all the same.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { callForText } from '../support/clients.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { allProcesses, isAlive, processesWithHome } from '../support/processes.mjs';
import { npxServer } from '../support/real-servers.mjs';
import { allEnded, clientOfNewBot, identify, setUp } from './setup.mjs';

const ENDINGS = {
  'disabling the server': ({ kitbag, server }) => kitbag.put(`/api/mcp/servers/${server.id}`, { enabled: false }),
  'editing the server': ({ kitbag, server }) => kitbag.put(`/api/mcp/servers/${server.id}`, { env: { A: 'b' } }),
  'deleting the server': ({ kitbag, server }) => kitbag.delete(`/api/mcp/servers/${server.id}`),
  'unticking the server': ({ kitbag, bot }) => kitbag.assign(bot, []),
  'deleting the bot': ({ kitbag, bot }) => kitbag.delete(`/api/bots/${bot.id}`),
  'quitting Kitbag': async ({ kitbag }) => assert.deepEqual(await kitbag.stop(), { code: 0, signal: null }),
  'killing Kitbag': ({ kitbag }) => kitbag.kill(),
};

for (const [ending, end] of Object.entries(ENDINGS)) {
  test(`${ending} leaves no child behind`, async (t) => {
    const world = await setUp(t, { script: { stubborn: true } });
    const { pid, childPid } = await identify(world.client);
    assert.ok(isAlive(pid) && isAlive(childPid));

    await end(world);
    await allEnded(...world.fixture.starts().flatMap(({ pid, childPid }) => [pid, childPid]));
  });
}

test('killing Kitbag ends all that npx started, and the watcher too', async (t) => {
  const kitbag = await startKitbag(t);
  const running = () => processesWithHome(kitbag.userHome).map(({ pid }) => pid);
  const before = running();
  // With an option that Kitbag does not know, npx itself runs, and the server is its grandchild.
  const definition = npxServer('memory');
  definition.args.unshift('--prefer-offline');
  // Connected first, because on a busy machine the install takes longer than a client waits for a call.
  const server = await kitbag.connectServer('memory', { ...definition, timeout_secs: 120 });
  const client = await clientOfNewBot(kitbag, 'reader', [server]);
  await callForText(client, 'mcp__memory__read_graph');
  const started = running().filter((pid) => !before.includes(pid));
  assert.ok(started.length >= 2);
  const children = allProcesses().filter(({ parent }) => parent === kitbag.program.pid);

  await kitbag.kill();
  await allEnded(...started, ...children.map(({ pid }) => pid));
});
