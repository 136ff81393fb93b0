// The bridge outlives Kitbag, so that the app behind it need not be restarted.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readlinkSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { startCall } from '../api/setup.mjs';
import { LEGACY, META, MODERN, say, startServer } from '../protocol/scripted/server.mjs';
import { callForText, connectOverBridge } from '../support/clients.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { KITBAG } from '../support/paths.mjs';
import { Program, describeProcess, killIfAlive, processesWithHome } from '../support/processes.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { until } from '../support/wait.mjs';

const [ECHO, PAGE] = ['mcp__notes__echo', 'notes://page/1'];
const [FORM, SCHEMA] = ['elicitation/create', { type: 'object', properties: { place: { type: 'string' } } }];
const TOOLS = {
  echo: ({ args }) => say(args.text),
  hang: () => undefined,
  log: ({ log }) => (log('debug', 'Small print'), say('Logged')),
  ask: async ({ ask }) => say(JSON.stringify(await ask({ method: FORM, params: { message: 'Where?', requestedSchema: SCHEMA } }))),
};

async function setUp(t) {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const scripted = await startServer(t, { tools: TOOLS });
  const server = await kitbag.connectServer('notes', scripted.definition);
  const bot = await kitbag.addBot('writer', { servers: [server], approval_mode: 'never_ask' });
  return { kitbag, scripted, server, bot, called: () => scripted.got('tools/call').map(({ params }) => params.name) };
}

/** The official client. `errors` holds whatever it could make no sense of. */
async function connect(kitbag, bot, version, launch) {
  const [notices, errors] = [[], []];
  const client = await connectOverBridge(kitbag, bot, {
    sdk: 2,
    launch,
    clientOptions: { capabilities: { elicitation: {} }, versionNegotiation: { mode: version === MODERN ? { pin: MODERN } : 'legacy' } },
    prepare(client) {
      client.fallbackNotificationHandler = async (notice) => notices.push(notice);
      client.onerror = (error) => errors.push(error);
      client.setRequestHandler(FORM, () => ({ action: 'accept', content: { place: 'nowhere' } }));
    },
  });
  const heard = (method) => notices.filter((notice) => notice.method === `notifications/${method}`);
  return Object.assign(client, { errors, heard, hears: (method, count = 1) => until(method, () => heard(method)[count - 1]) });
}

/** A bridge without a client, for what the official one hides. */
function openBridge(t, kitbag, bot, program = KITBAG) {
  const bridge = new Program(t, program, ['bridge', '--bot', bot], { env: kitbag.env, cwd: kitbag.userHome });
  const messages = () => bridge.stdout.split('\n').slice(0, -1).map(JSON.parse);
  const send = (message) => bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const answerTo = (id) => until(`the answer to ${id}`, () => messages().find((message) => message.id === id && !message.method));
  let ids = 0;
  const ask = (method, params) => (send({ id: ++ids, method, params }), answerTo(ids));
  return Object.assign(bridge, { messages, send, answerTo, ask });
}

const owners = (kitbag) => processesWithHome(kitbag.userHome).filter(({ argv }) => argv.includes('serve'));

for (const [version, signal] of [[LEGACY, 'SIGKILL'], [MODERN, 'SIGTERM']]) {
  test(`after ${signal}, a ${version} app's call fails and is not repeated, and its next starts Kitbag`, async (t) => {
    const { kitbag, bot, called } = await setUp(t);
    const client = await connect(kitbag, bot, version);
    const call = startCall(client, 'mcp__notes__hang');
    await until('the call to arrive', () => called().length > 0);
    kitbag.program.child.kill(signal);
    await assert.rejects(call, { code: -32603, message: /Kitbag stopped before it answered/ });

    assert.equal(await callForText(client, ECHO, { text: 'Back' }), 'Back');
    assert.deepEqual([called(), client.errors], [['hang', 'echo'], []]);
  });
}

test("a legacy app's greeting, log level and subscriptions carry over, and it hears that its lists may have changed", async (t) => {
  const { kitbag, scripted, bot } = await setUp(t);
  const client = await connect(kitbag, bot, LEGACY);
  await client.setLoggingLevel('debug');
  for (const uri of [PAGE, `${PAGE}0`]) await client.subscribeResource({ uri });
  await client.unsubscribeResource({ uri: `${PAGE}0` });
  await kitbag.kill();
  await until('the server to stop', () => scripted.sessions.size === 0);
  const before = client.heard('tools/list_changed').length;
  await kitbag.start();

  await client.hears('tools/list_changed', before + 1);
  await Promise.all([client.hears('prompts/list_changed'), client.hears('resources/list_changed')]);
  await until('the subscription', () => scripted.isWatched(PAGE));
  await scripted.announce('notifications/resources/updated', { uri: PAGE });
  await client.hears('resources/updated');
  await callForText(client, 'mcp__notes__log');
  assert.equal((await client.hears('message')).params.data, 'Small print');
  assert.match(await callForText(client, 'mcp__notes__ask'), /nowhere/);
  assert.deepEqual([scripted.isWatched(`${PAGE}0`), client.errors], [false, []]);
});

test("a modern app's subscription goes on through a quit and a kill, until the app cancels it", async (t) => {
  const { kitbag, bot, server } = await setUp(t);
  const bridge = openBridge(t, kitbag, bot.id);
  const _meta = { [`${META}protocolVersion`]: MODERN, [`${META}clientCapabilities`]: {} };
  const listen = (id) => bridge.send({ id, method: 'subscriptions/listen', params: { _meta, notifications: { toolsListChanged: true } } });
  const told = () => bridge.messages().flatMap(({ method, params }) => (method ? [`${params._meta[`${META}subscriptionId`]} ${method}`] : []));
  const toldTimes = (count) => until(`${count} notices`, () => told().length >= count);
  ['kept', 'dropped'].forEach(listen);
  await toldTimes(2);
  bridge.send({ method: 'notifications/cancelled', params: { requestId: 'dropped' } });

  await kitbag.restart('SIGTERM');
  await toldTimes(3);
  await kitbag.restart('SIGKILL');
  await toldTimes(4);
  await bridge.ask('tools/list', { _meta });
  await kitbag.delete(`/api/bots/${bot.id}/mcp-servers/${server.id}`);
  await toldTimes(5);
  assert.deepEqual(told().slice(2), Array(3).fill('kept notifications/tools/list_changed'));
  assert.deepEqual(bridge.messages().flatMap(({ id }) => id ?? []), [1]);
});

test('a Kitbag that was quit stays quit through pings and notices, and the bridge ends with its app', async (t) => {
  const { kitbag, bot } = await setUp(t);
  const bridge = openBridge(t, kitbag, bot.id);
  bridge.send({ id: 'open', method: 'tools/call', params: { name: 'mcp__notes__hang' } });
  await bridge.ask('tools/list');
  await kitbag.kill();
  await bridge.answerTo('open');
  bridge.send({ method: 'notifications/roots/list_changed' });
  bridge.child.stdin.write('not json\n');
  assert.deepEqual((await bridge.ask('ping')).result, {});
  assert.equal((await bridge.answerTo(null)).error.code, -32700);
  bridge.child.stdin.end();
  assert.equal((await bridge.exited()).code, 0);
  assert.deepEqual(owners(kitbag), []);
});

test('when Kitbag dies, each open request of a batch gets one error, and its question is withdrawn', async (t) => {
  const { kitbag, bot } = await setUp(t);
  const bridge = openBridge(t, kitbag, bot.id);
  await bridge.ask('initialize', { protocolVersion: '2025-03-26', capabilities: { elicitation: {} } });
  const call = (id, tool) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: `mcp__notes__${tool}`, arguments: { text: '' } } });
  const batch = (...calls) => bridge.child.stdin.write(`${JSON.stringify(calls)}\n`);
  batch(call('done', 'echo'));
  await until('the first batch', () => bridge.messages().some(Array.isArray));
  batch(call('a', 'ask'), call('b', 'hang'));
  const question = await until('the question', () => bridge.messages().find(({ method }) => method === FORM));
  await kitbag.kill();
  await Promise.all(['a', 'b'].map(bridge.answerTo));
  await bridge.ask('ping');
  assert.deepEqual(bridge.messages().flatMap(({ id, error }) => (error ? [id] : [])).sort(), ['a', 'b']);
  assert.ok(bridge.messages().some(({ params }) => params?.requestId === question.id));
});

test('the app never gets half a line', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  // No kill can be timed to fall inside a line, so this takes Kitbag's place in its own port file.
  const standIn = createServer().on('upgrade', (_, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\n\r\n');
    socket.once('data', () => socket.end('{"jsonrpc":"2.0","id":1,"result":{"tools":[{"na'));
    standIn.close();
  });
  await once(standIn.listen(0, '127.0.0.1'), 'listening');
  writeFileSync(join(kitbag.home, 'port'), `${standIn.address().port}`);
  const bridge = openBridge(t, kitbag, 'any');
  assert.match((await bridge.ask('tools/list')).error.message, /stopped before it answered/);
  assert.equal(bridge.messages().length, 1);
});

test('a connection that a dying Kitbag takes and drops is made again', async (t) => {
  const { kitbag, bot } = await setUp(t);
  const portFile = join(kitbag.home, 'port');
  const dying = createServer().on('upgrade', (_, socket) => {
    writeFileSync(portFile, new URL(kitbag.url).port);
    socket.resetAndDestroy();
    dying.close();
  });
  await once(dying.listen(0, '127.0.0.1'), 'listening');
  writeFileSync(portFile, `${dying.address().port}`);
  assert.ok((await openBridge(t, kitbag, bot.id).ask('tools/list')).result.tools.length > 0);
});

test('after an upgrade, the bridge starts the new program, and says so while there is none', async (t) => {
  const { kitbag, bot } = await setUp(t);
  const folder = scratchFolder(t);
  const link = join(folder, 'kitbag');
  function install(version) {
    mkdirSync(join(folder, version));
    copyFileSync(KITBAG, join(folder, version, 'kitbag'));
    symlinkSync(join(folder, version, 'kitbag'), `${link}.new`);
    renameSync(`${link}.new`, link);
  }
  install('old');
  const bridge = openBridge(t, kitbag, bot.id, link);
  bridge.send({ id: 'open', method: 'tools/call', params: { name: 'mcp__notes__hang' } });
  await bridge.ask('tools/list');
  await kitbag.kill();
  await bridge.answerTo('open');
  rmSync(join(folder, 'old'), { recursive: true });
  assert.match((await bridge.ask('tools/list')).error.message, /could not be started/);

  install('new');
  assert.ok((await bridge.ask('tools/list')).result.tools.length > 0);
  const [{ pid }] = owners(kitbag);
  assert.equal(readlinkSync(`/proc/${pid}/exe`), join(folder, 'new/kitbag'));
  killIfAlive(pid);
  await until('the bridge to leave no zombie', () => describeProcess(pid) === null);
});

test('a bridge follows its bot through a rename, and ends when it is deleted', async (t) => {
  const { kitbag, bot } = await setUp(t);
  const bridge = openBridge(t, kitbag, 'writer');
  await bridge.ask('initialize', { protocolVersion: LEGACY, capabilities: {} });
  await kitbag.put(`/api/bots/${bot.id}`, { name: 'renamed' });
  await kitbag.addBot('writer');
  await kitbag.restart();
  await bridge.printed(/tools\/list_changed/);
  assert.ok((await bridge.ask('tools/list')).result.tools.length > 0);

  await kitbag.delete(`/api/bots/${bot.id}`);
  assert.equal((await bridge.exited()).code, 3);
  assert.match(bridge.stderr, /^This bot has been deleted in Kitbag\./);
});
