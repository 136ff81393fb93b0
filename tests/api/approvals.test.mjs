import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { WAYS_IN, callForText, connectOverHttp, textOf } from '../support/clients.mjs';
import { httpFixture, stdioFixture } from '../support/fixture.mjs';
import { assertProblem } from '../support/kitbag.mjs';
import { PYTHON } from '../support/paths.mjs';
import { until } from '../support/wait.mjs';
import { ECHO, WRITE, assertFields, callWithCard, clientOfNewBot, setUp, startCall } from './setup.mjs';

/** Makes a call, and says whether it raised a card, which is then denied. */
async function asks(kitbag, client, name, args) {
  let answered = false;
  const call = startCall(client, name, args);
  call.finally(() => (answered = true)).catch(() => {});
  const card = await until('a card or an answer', async () => answered || (await kitbag.get('/api/approvals'))[0]);
  if (card !== true) await kitbag.resolve(card, 'deny');
  assert.equal((await call).isError ?? false, card !== true);
  return card !== true;
}

const noCardWaits = (kitbag) => until('the card to go', async () => (await kitbag.get('/api/approvals')).length === 0);

test('only a tool marked read-only, and not destructive, is not risky', async (t) => {
  const cases = {
    read_only: [{ readOnlyHint: true }, false],
    harmless: [{ readOnlyHint: true, destructiveHint: false }, false],
    contradictory: [{ readOnlyHint: true, destructiveHint: true }, true],
    adds_only: [{ readOnlyHint: false, destructiveHint: false }, true],
    not_destructive: [{ destructiveHint: false }, true],
    not_a_boolean: [{ readOnlyHint: 'true' }, true],
    get_unmarked: [undefined, true],
  };
  const tools = Object.entries(cases).map(([name, [annotations]]) => ({ name, annotations, does: 'echo' }));
  const { kitbag, client } = await setUp(t, { script: { tools } });
  for (const [name, [, risky]] of Object.entries(cases)) {
    assert.equal(await asks(kitbag, client, `mcp__notes__${name}`), risky, name);
  }
});

test('Always ask asks even to read, Never ask not even to write, and a change holds at once', async (t) => {
  const { kitbag, bot, client } = await setUp(t, { mode: 'always_ask' });
  assert.equal(await asks(kitbag, client, ECHO), true);
  await kitbag.put(`/api/bots/${bot.id}`, { approval_mode: 'never_ask' });
  assert.equal(await asks(kitbag, client, WRITE), false);
});

test('/mcp/<server> asks just the same', async (t) => {
  const { kitbag, bot } = await setUp(t);
  assert.equal(await asks(kitbag, await connectOverHttp(kitbag, bot, { path: '/mcp/notes' }), 'write'), true);
});

test('a card shows the bot, the tool and all its arguments, and Allow once allows once', async (t) => {
  const { kitbag, fixture, server, bot, client } = await setUp(t);
  const args = { text: 'x'.repeat(20_000), options: { deep: [1, null, '<b>'] } };
  const call = startCall(client, WRITE, args);
  const card = await kitbag.waitingCard();

  assertFields(card, { kind: 'tool_call', bot_id: bot.id, bot_name: 'writer', server_id: server.id, server: 'notes' });
  assertFields(card, { name: WRITE, tool: 'write', arguments: args, reason: 'risky' });
  assert.deepEqual(card.fields[0], { name: 'text', value: args.text });
  assert.equal(card.expires_at - card.created_at, 5 * 60_000);
  assert.deepEqual(fixture.calls(), []);

  await kitbag.resolve(card, 'allow_once');
  assert.equal(textOf(await call), args.text);
  assert.equal(await asks(kitbag, client, WRITE, args), true);
  assert.equal(fixture.calls().length, 1);
});

test('a denied call never runs, and the message reaches the bot', async (t) => {
  const { kitbag, fixture, client } = await setUp(t);
  const { result } = await callWithCard(kitbag, client, [WRITE], 'deny', { message: 'Use the "drafts" folder.' });
  assert.equal(result.isError, true);
  assert.match(textOf(result), /Use the "drafts" folder\./);
  assert.deepEqual(fixture.calls(), []);
});

test('a card is answered once, and only with a known decision', async (t) => {
  const { kitbag, fixture, client } = await setUp(t);
  const call = startCall(client, WRITE);
  const { id } = await kitbag.waitingCard();
  const resolve = (id, decision) => kitbag.request('POST', `/api/approvals/${id}/resolve`, { decision });

  assertProblem(await resolve(id, 'maybe'), 400);
  assertProblem(await resolve('missing', 'deny'), 404);
  const answers = await Promise.all([resolve(id, 'allow_once'), resolve(id, 'allow_once')]);
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 409]);
  await call;
  assertProblem(await resolve(id, 'deny'), 409);
  assert.equal(fixture.calls().length, 1);
});

test('Always allow covers that bot and tool only, survives a kill, is listed, and can be withdrawn', async (t) => {
  const tools = [
    { name: 'write', does: 'echo' },
    { name: 'erase', does: 'echo' },
  ];
  const { kitbag, server, bot, client: first } = await setUp(t, { script: { tools } });
  await callWithCard(kitbag, first, [WRITE, { text: 'one' }], 'always_allow');
  await kitbag.restart('SIGKILL');
  const client = await connectOverHttp(kitbag, bot);

  assert.equal(await asks(kitbag, client, WRITE, { text: 'two' }), false);
  assert.equal(await asks(kitbag, client, 'mcp__notes__erase'), true);
  assert.equal(await asks(kitbag, await clientOfNewBot(kitbag, 'other', [server]), WRITE), true);

  const standing = await kitbag.get(`/api/bots/${bot.id}/standing-approvals`);
  assert.equal(standing.length, 1);
  assertFields(standing[0], { server_id: server.id, server: 'notes', tool: 'write', once: false });
  await kitbag.delete(`/api/bots/${bot.id}/standing-approvals/${standing[0].id}`);
  assert.equal(await asks(kitbag, client, WRITE), true);
});

test('a call whose server is unticked while its card waits does not run', async (t) => {
  const { kitbag, fixture, bot, client } = await setUp(t);
  const call = startCall(client, WRITE);
  const card = await kitbag.waitingCard();
  await kitbag.assign(bot, []);
  await kitbag.request('POST', `/api/approvals/${card.id}/resolve`, { decision: 'allow_once' });

  assert.ok(
    await call.then(
      ({ isError }) => isError,
      ({ code }) => code === -32602,
    ),
  );
  assert.deepEqual(fixture.calls(), []);
});

test('a card raises a desktop notification in which a name stays text', async (t) => {
  const { kitbag, server } = await setUp(t);
  const notifications = await kitbag.session.watchNotifications();
  startCall(await clientOfNewBot(kitbag, 'Pen & <ink>', [server]), WRITE);
  await notifications.printed(/ int32 /);

  const [, , title, body] = [...notifications.output.split('member=Notify')[1].matchAll(/string "(.*)"/g)].map(
    ([, text]) => text,
  );
  assert.match(title + body, /Pen/);
  assert.doesNotMatch(body, /<ink>/);
});

test('a card that was waiting when Kitbag was killed is gone, and its call never ran', async (t) => {
  const { kitbag, fixture, client } = await setUp(t);
  startCall(client, WRITE);
  await kitbag.waitingCard();
  await kitbag.restart('SIGKILL');
  assert.deepEqual(await kitbag.get('/api/approvals'), []);
  assert.deepEqual(fixture.calls(), []);
});

for (const [way, connect] of WAYS_IN) {
  test(`while a card waits, the bot gets progress and its other calls go on, over ${way}`, async (t) => {
    const { kitbag, client } = await setUp(t, { connect });
    const reports = [];
    const call = startCall(client, WRITE, { text: 'done' }, { onprogress: ({ progress }) => reports.push(progress) });
    const card = await kitbag.waitingCard();

    assert.equal(await callForText(client, ECHO, { text: 'meanwhile' }), 'meanwhile');
    await until('two progress reports', () => reports.length >= 2);
    assert.ok(reports[1] > reports[0]);
    await kitbag.resolve(card, 'allow_once');
    assert.equal(textOf(await call), 'done');
  });

  for (const leaving of ['cancels', 'disconnects']) {
    test(`a call whose caller ${leaving} never runs, is missed, and can be allowed next time, over ${way}`, async (t) => {
      const { kitbag, fixture, bot, client } = await setUp(t, { connect });
      const cancel = new AbortController();
      startCall(client, WRITE, { text: 'this one' }, { signal: cancel.signal });
      const card = await kitbag.waitingCard();
      await (leaving === 'cancels' ? cancel.abort() : client.close());

      await noCardWaits(kitbag);
      assertProblem(await kitbag.request('POST', `/api/approvals/${card.id}/resolve`, { decision: 'allow_once' }), 409);
      const [missed] = await kitbag.recordedCalls(1);
      assertFields(missed, { status: 'cancelled', missed: true });
      await kitbag.post(`/api/activity/${missed.id}/allow-next`);
      assert.deepEqual(fixture.calls(), []);

      const again = await connect(kitbag, bot);
      assert.equal(await asks(kitbag, again, WRITE, { text: 'another one' }), true);
      assert.equal(await asks(kitbag, again, WRITE, { text: 'this one' }), false);
      assert.equal(await asks(kitbag, again, WRITE, { text: 'this one' }), true);
    });
  }
}

test('Always allow outlasts a new key and a missing entry, but does not pass to another program', async (t) => {
  const { kitbag, fixture, server, bot, client } = await setUp(t);
  const allowAlways = () => callWithCard(kitbag, client, [WRITE], 'always_allow');
  const writeEntry = async (notes) => {
    kitbag.writeConfig({ mcpServers: { notes } });
    await kitbag.get('/api/mcp/servers');
  };
  await allowAlways();
  await kitbag.put(`/api/mcp/servers/${server.id}`, { env: { NOTES_KEY: 'new-0123456789' }, timeout_secs: 30 });
  assert.equal(await asks(kitbag, client, WRITE), false);
  await writeEntry(undefined);
  await writeEntry(fixture.definition);
  assert.equal(await asks(kitbag, client, WRITE), false);

  await writeEntry(stdioFixture(t).definition);
  assert.equal(await asks(kitbag, client, WRITE), true);
  await allowAlways();
  await writeEntry(undefined);
  await writeEntry((await httpFixture(t)).definition);
  assert.equal(await asks(kitbag, client, WRITE), true);

  await allowAlways();
  await kitbag.stop();
  kitbag.writeConfig({ mcpServers: { notes: (await httpFixture(t)).definition } });
  await kitbag.start();
  assert.deepEqual(await kitbag.get(`/api/bots/${bot.id}/standing-approvals`), []);
});

test('an approval in a database of the first schema stays with the program that it finds', async (t) => {
  const { kitbag, bot, client } = await setUp(t);
  const standing = () => kitbag.get(`/api/bots/${bot.id}/standing-approvals`);
  await callWithCard(kitbag, client, [WRITE], 'always_allow');
  const before = await standing();
  await kitbag.stop();
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
  const undo = 'ALTER TABLE servers DROP COLUMN program; PRAGMA user_version = 1';
  execFileSync(PYTHON, ['-c', script, join(kitbag.home, 'kitbag.db'), undo]);
  await kitbag.start();
  assert.deepEqual(await standing(), before);
  kitbag.writeConfig({ mcpServers: { notes: stdioFixture(t).definition } });
  assert.deepEqual(await standing(), []);
});
