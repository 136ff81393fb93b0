// Servers and bots that misbehave harm nobody else, and memory stays bounded.
import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { after, afterEach, test } from 'node:test';
import { stdioFixture } from '../support/fixture.mjs';
import { respond } from '../support/fixture/responder.mjs';
import { serveOnLoopback } from '../support/http.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { KITBAG } from '../support/paths.mjs';
import { Program } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';
import { MIB, callMessage, memoryOf, rawCall, unrulyServer, withinCaps } from './setup.mjs';

const file = { after };
const kitbag = await startKitbag(file);
const unruly = await kitbag.connectServer('unruly', unrulyServer());
const servers = [unruly, await kitbag.connectServer('calm', stdioFixture(file).definition)];
const bot = await kitbag.addBot('bot', { servers });
const textOf = async (tool, args) => (await rawCall(kitbag, bot, `mcp__${tool}`, args)).result.content[0].text;
const assertCalm = async () => assert.equal(await textOf('calm__echo', { text: 'fine' }), 'fine');
afterEach(assertCalm);

/** Resolves with what `action` does, while the other server is heard and Kitbag grows by less than `mib`. */
async function harmless(mib, action) {
  return (await withinCaps(kitbag, { mib, seconds: 30 }, () => Promise.all([action(), assertCalm()])))[0];
}

for (const [what, tool, expected] of [
  ['floods its error output', 'flood_stderr', 'Done.'],
  ['floods its output with noise', 'flood_stdout', 'Done.'],
  ['floods its output with log messages', 'flood_logs', 'Done.'],
  ['answers twice', 'twice', 'First.'],
  ['answers with wrong ids', 'wrong_id', 'Right.'],
  ['sends bytes that are not UTF-8', 'not_utf8', 'caf\ufffd'],
]) {
  test(`a server that ${what} is still heard`, async () => {
    assert.equal(await harmless(32, () => textOf(`unruly__${tool}`)), expected);
    assert.equal(await textOf('unruly__echo', { text: 'next' }), 'next');
  });
}

test('a server that pages for ever is refused', async () => {
  const endless = await kitbag.addServer('endless', unrulyServer('endless'));
  const { code, error } = await harmless(64, () => kitbag.testServer(endless));
  assert.deepEqual([code, /10000|10,000/.test(error)], ['too_large', true]);
});

test('a line that never ends fails its call, and the server is started afresh', async () => {
  assert.match(await harmless(200, () => textOf('unruly__endless_line')), /64 MiB/);
  assert.equal(await textOf('unruly__twice'), 'First.');
});

test('a server that hangs and stops reading fails its calls, however much is sent to it', async () => {
  const frozen = await kitbag.connectServer('frozen', unrulyServer());
  await kitbag.put(`/api/mcp/servers/${frozen.id}`, { timeout_secs: 3 });
  const caller = await kitbag.addBot('caller', { servers: [frozen] });
  const call = async (tool, args) => (await rawCall(kitbag, caller, `mcp__frozen__${tool}`, args)).result;
  await until('the server to start', async () => !(await call('echo', { text: 'awake' })).isError);
  const hung = call('freeze');
  await until(
    'the call',
    async () => (await kitbag.get(`/api/activity?bot_id=${caller.id}`)).items[0]?.tool === 'freeze',
  );
  const text = 'x'.repeat(MIB);
  const results = await harmless(128, () =>
    Promise.all([hung, ...Array.from({ length: 16 }, () => call('freeze', { text }))]),
  );
  assert.ok(results.every(({ isError }) => isError));
});

function* forEver(chunk) {
  for (;;) yield chunk;
}

for (const [what, type, opening] of [
  ['an answer', 'application/json', '{"result":"'],
  ['an event', 'text/event-stream', 'data: '],
]) {
  test(`a remote server that sends ${what} that never ends fails its call`, async (t) => {
    const origin = await serveOnLoopback(t, async (request, response) => {
      if (request.method !== 'POST') return response.writeHead(405).end();
      const message = await json(request);
      if (message.method !== 'tools/call') {
        const reply = respond({}, message);
        return response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply);
      }
      response.writeHead(200, { 'content-type': type }).write(opening);
      Readable.from(forEver(Buffer.alloc(MIB, 'x'))).pipe(response);
    });
    const name = type.split('/')[0];
    const caller = await kitbag.addBot(name, { servers: [await kitbag.connectServer(name, { url: origin })] });
    const { result } = await harmless(200, () => rawCall(kitbag, caller, `mcp__${name}__echo`));
    assert.match(result.content[0].text, /64 MiB/);
  });
}

const largeCall = (id) => JSON.stringify(callMessage('mcp__unruly__sized', { bytes: 4 * MIB }, id));

test('a bot that stops reading its HTTP connection has no more calls run from it', async (t) => {
  const deaf = await kitbag.addBot('deaf', { servers: [unruly] });
  const { host, hostname, port } = new URL(kitbag.url);
  const body = largeCall(1);
  const headers = [`host: ${host}`, `authorization: Bearer ${deaf.token}`, 'content-type: application/json'];
  const request = ['POST /mcp HTTP/1.1', ...headers, `content-length: ${body.length}`, '', body].join('\r\n');
  const socket = connect(port, hostname).pause();
  t.after(() => socket.destroy());
  await harmless(64, async () => {
    socket.write(request.repeat(200));
    await kitbag.recordedCalls(1, { bot_id: deaf.id });
    // The same copy of the server answers each of these behind whatever else it has been asked.
    for (let round = 0; round < 20; round++) await rawCall(kitbag, deaf, 'mcp__unruly__echo', { text: 'heard' });
  });
  assert.ok((await kitbag.get(`/api/activity?bot_id=${deaf.id}`)).items.length < 20 + 10);
});

test('a bot that stops reading its bridge is cut off', async (t) => {
  const bridge = new Program(t, KITBAG, ['bridge', '--bot', bot.id], { env: kitbag.env, cwd: kitbag.userHome });
  const isConnected = async () => (await kitbag.get(`/api/bots/${bot.id}`)).connected;
  bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' })}\n`);
  await bridge.printed(/"id":0/);
  bridge.child.stdout.pause();
  await harmless(300, () => {
    for (let id = 1; id <= 100; id++) bridge.child.stdin.write(`${largeCall(id)}\n`);
    return until('the bot to be cut off', async () => !(await isConnected()));
  });
  assert.ok(memoryOf(bridge, 'VmHWM') < 100);
  bridge.child.stdout.destroy();
});
