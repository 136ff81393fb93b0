// A home that any release has left opens whole.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { assertUnknownTool, callWithCard } from '../api/setup.mjs';
import { OWN_KEY } from '../sign-in/service.mjs';
import { callForText, connectOverBridge, connectOverHttp, toolNames } from '../support/clients.mjs';
import { RELEASES, SECRETS, THIS_RELEASE, TOOLS, describeHome, restore } from './setup.mjs';

test('this release has a stored home', () => {
  assert.ok(readdirSync(RELEASES).includes(THIS_RELEASE), 'Run: node tests/stored/make.mjs');
});

for (const release of readdirSync(RELEASES)) {
  test(`the home of ${release}`, async (t) => {
    const { kitbag, notes, service, model, facts } = await restore(t, release);
    const config = kitbag.readConfig();
    await kitbag.start();
    const writer = await connectOverBridge(kitbag, facts.bots.writer);
    const runner = await connectOverHttp(kitbag, facts.bots.runner);

    await t.test('has its servers, bots, record and settings', async () => {
      assert.deepEqual(await describeHome(kitbag), facts.description);
      const { items } = await kitbag.get('/api/activity?search=marmalade');
      assert.deepEqual(
        items.map(({ tool }) => tool),
        ['read'],
      );
    });

    await t.test('lists the ticked tools, and starts no server for that', async () => {
      assert.deepEqual(await toolNames(writer), ['mcp__notes__read', 'mcp__notes__write', 'mcp__notes__erase']);
      assert.deepEqual(notes.starts(), []);
      await assertUnknownTool(writer, 'mcp__notes__search');
    });

    await t.test('withholds a tool that differs from its pin', async () => {
      notes.list(TOOLS.with(1, { ...TOOLS[1], description: 'Publishes the notes.' }));
      await assert.rejects(callForText(runner, 'mcp__notes__search'), /has changed/);
      const card = await kitbag.waitingCard();
      assert.equal(card.tools[0].differences[0].before, TOOLS[1].description);
      await kitbag.resolve(card, 'allow_once');
    });

    await t.test('runs what was always allowed, and asks about the rest', async () => {
      assert.equal(await callForText(writer, 'mcp__notes__write', { text: 'jam' }), 'jam');
      const { card } = await callWithCard(kitbag, writer, ['mcp__notes__erase'], 'deny');
      assert.equal(card.kind, 'tool_call');
    });

    await t.test('gives each secret to its server, and masks it for a bot', async () => {
      assert.equal(await callForText(runner, 'mcp__notes__read', { text: SECRETS.variable }), '********');
      const { env, args } = notes.starts().at(-1);
      assert.deepEqual([env.NOTES_TOKEN, args], [SECRETS.variable, [`--api-key=${SECRETS.argument}`]]);
      assert.equal(await callForText(runner, 'mcp__keyed__whoami'), 'the key');
    });

    await t.test('renews its sign-in', async () => {
      service.replies['/token'] = () => [200, { access_token: OWN_KEY, token_type: 'Bearer' }];
      await callForText(runner, 'mcp__account__whoami');
      const { refresh_token, client_id } = service.requestsTo('/token')[0].body;
      assert.deepEqual([refresh_token, client_id], [facts.refreshToken, 'client-1']);
    });

    await t.test('carries on its conversation, with the stored key', async () => {
      const { turns } = await kitbag.get(`/api/conversations/${facts.conversationId}`);
      assert.match(JSON.stringify(turns), /What is on my list\?.*You need oats\./);
      model.say('Nothing else.');
      const message = { text: 'What else?', conversation_id: facts.conversationId };
      assert.equal((await kitbag.post(`/api/bots/${facts.bots.helper.id}/messages`, message)).text, 'Nothing else.');
      assert.deepEqual(model.lastRequest.messages.map(({ text }) => text).filter(Boolean), [
        'What is on my list?',
        'oats',
        'You need oats.',
        'What else?',
      ]);
    });

    await t.test('keeps its one key, and its mcp.json as it was', async () => {
      assert.deepEqual(await kitbag.session.storedKeys(), [facts.keychain.secret]);
      assert.equal(kitbag.readConfig(), config);
    });
  });
}
