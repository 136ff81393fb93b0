// Uses this release as a person would, and stores the home that it leaves. Run it once for each release:
//
//   node tests/stored/make.mjs
//
// Every key and token in it is made up, and opens nothing but the tests' own servers.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { callWithCard } from '../api/setup.mjs';
import { addSignedIn } from '../sign-in/browser.mjs';
import { OWN_KEY } from '../sign-in/service.mjs';
import { callForText, connectOverHttp } from '../support/clients.mjs';
import { callTool } from '../support/model.mjs';
import { ROOT } from '../support/paths.mjs';
import { run } from '../support/processes.mjs';
import { RELEASES, SECRETS, THIS_RELEASE, describeHome, prepareWorld } from './setup.mjs';

const KEPT = /^(mcp\.json|api-token|\w+\.db(-wal)?)$/;
const TYPED_BY_HAND = `{
  // Kept for later.
  "mcpServers": { "spare": { "command": "spare-mcp", "enabled": false, "colour": "green" } }
}
`;

async function use({ kitbag, notes, service, model, modelSettings }) {
  kitbag.writeConfig(TYPED_BY_HAND);
  await kitbag.start();
  // The longest that the record can be kept.
  await kitbag.put('/api/settings', { ...(await kitbag.get('/api/settings')), keep_activity_days: 3650 });

  const fields = { title: 'Notizen 筆記', env: { NOTES_TOKEN: SECRETS.variable }, timeout_secs: 90 };
  const local = await kitbag.connectServer('notes', { ...notes.definition, ...fields });
  const headers = { Authorization: `Bearer ${OWN_KEY}` };
  const keyed = await kitbag.connectServer('keyed', { ...service.definition, headers });
  const refreshToken = (service.tokenFields.refresh_token = 'stored-refresh-token-5c1e');
  await addSignedIn(kitbag, service, 'account');

  const writer = await kitbag.addBot('Writer', { servers: [local] });
  await kitbag.put(`/api/bots/${writer.id}/mcp-servers/${local.id}`, { unticked_tools: ['search'] });
  const client = await connectOverHttp(kitbag, writer);
  await callForText(client, 'mcp__notes__read', { text: 'marmalade' });
  await callWithCard(kitbag, client, ['mcp__notes__write', { text: 'bread' }], 'always_allow');
  await callWithCard(kitbag, client, ['mcp__notes__erase', { text: 'everything' }], 'deny');
  const runner = await kitbag.addBot('Runner', { all_servers: true, approval_mode: 'never_ask' });

  const helper = await kitbag.addBot('Helper', { servers: [local, keyed], model: modelSettings });
  model.say(callTool('mcp__notes__read', { text: 'oats' }), 'You need oats.');
  const answer = await kitbag.post(`/api/bots/${helper.id}/messages`, { text: 'What is on my list?' });
  await kitbag.recordedCalls(4);
  return { bots: { writer, runner, helper }, conversationId: answer.conversation_id, refreshToken };
}

async function keychainEntry(t, { env }) {
  const { output } = await run(t, 'secret-tool', ['search', 'service', 'kitbag'], { env });
  const attributes = [...output.matchAll(/^attribute\.(\S+) = (.*)$/gm)].map(([, name, value]) => [name, value]);
  return { attributes: Object.fromEntries(attributes), secret: output.match(/^secret = (.*)$/m)[1] };
}

test(`the home of ${THIS_RELEASE} is stored`, async (t) => {
  const world = await prepareWorld(t);
  const { kitbag } = world;
  const { bots, ...known } = await use(world);
  const facts = {
    ...known,
    bots: Object.fromEntries(Object.entries(bots).map(([name, { id, token }]) => [name, { id, token }])),
    keychain: await keychainEntry(t, kitbag),
    description: await describeHome(kitbag),
  };
  await kitbag.stop();

  const folder = join(RELEASES, THIS_RELEASE);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, 'home'), { recursive: true });
  for (const name of readdirSync(kitbag.home).filter((name) => KEPT.test(name))) {
    const bytes = readFileSync(join(kitbag.home, name));
    for (const path of [ROOT, `${tmpdir()}/`, process.execPath]) assert.ok(!bytes.includes(path), `${name}: ${path}`);
    copyFileSync(join(kitbag.home, name), join(folder, 'home', name));
  }
  writeFileSync(join(folder, 'facts.json'), `${JSON.stringify(facts, null, 2)}\n`);
});
