// The official clients and servers, with Kitbag between them.
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { WAYS_IN, callForText, toolNames } from '../support/clients.mjs';
import { KITBAG, PYTHON, ROOT } from '../support/paths.mjs';
import { run } from '../support/processes.mjs';
import { startEverything } from '../support/real-servers.mjs';
import { until } from '../support/wait.mjs';
import { LEGACY, MODERN } from './scripted/server.mjs';
import { addBot, connect, kitbag } from './setup.mjs';

const python = (...args) => ({
  transport: 'stdio',
  command: PYTHON,
  args: [join(import.meta.dirname, 'sdk_server.py'), ...args],
});

const everything = await kitbag.connectServer('everything', (await startEverything({ after })).definition);
const both = await addBot([everything, await kitbag.connectServer('python', python())]);

const CALLS = ['mcp__everything__get-sum', 'mcp__python__add'].map((name) => ({ name, arguments: { a: 2, b: 3 } }));

function assertWorked({ tools, texts }) {
  for (const { name } of CALLS) assert.ok(tools.includes(name), `${name} is not among ${tools}`);
  assert.deepEqual(texts, ['The sum of 2 and 3 is 5.', `5 in ${MODERN}`]);
}

for (const [way, connectOver] of WAYS_IN) {
  for (const sdk of [1, 2]) {
    test(`TypeScript ${sdk}.x lists and calls a server of each era, over ${way}`, async (t) => {
      const client = await connectOver(kitbag, both, { scope: t, sdk });
      if (sdk === 2) assert.equal(client.getNegotiatedProtocolVersion(), MODERN);
      const tools = await toolNames(client);
      assertWorked({
        tools,
        texts: await Promise.all(CALLS.map((call) => callForText(client, call.name, call.arguments))),
      });
    });
  }
}

test('Python lists and calls a server of each era, in each era, over HTTP and the bridge', async (t) => {
  const bridge = { command: KITBAG, args: ['bridge', '--bot', both.id] };
  const input = JSON.stringify({ url: `${kitbag.url}/mcp`, token: both.token, ...bridge, calls: CALLS });
  const client = join(import.meta.dirname, 'sdk_client.py');
  const { code, stdout, stderr } = await run(t, PYTHON, [client], { env: kitbag.env, input });
  assert.equal(code, 0, stderr);

  const reports = JSON.parse(stdout);
  assert.deepEqual(
    reports.map(({ version }) => version),
    [LEGACY, LEGACY, MODERN, MODERN],
  );
  reports.forEach(assertWorked);
});

test('a Python server that starts too slowly for the first greeting still connects', async (t) => {
  const slow = await kitbag.connectServer('slow', python(process.env.SLOW_START_SECONDS ?? '5'));
  const client = await connect(t, await addBot([slow]));
  assert.equal(await callForText(client, 'mcp__slow__add', { a: 2, b: 3 }), `5 in ${MODERN}`);
});

test('the HTTP+SSE transport of 2024 is found and used', async (t) => {
  const bot = await addBot([
    await kitbag.connectServer('old', (await startEverything(t, { transport: 'sse' })).definition),
  ]);
  for (const version of [LEGACY, MODERN]) {
    const reports = [];
    const client = await connect(t, bot, { version });
    const slowly = { name: 'mcp__old__trigger-long-running-operation', arguments: { duration: 0.2, steps: 2 } };
    assert.ok(!(await client.callTool(slowly, { onprogress: (report) => reports.push(report) })).isError);
    assert.deepEqual(reports[0], { progress: 1, total: 2 });
  }
});

for (const transport of ['streamableHttp', 'sse']) {
  test(`a bot does not notice that a server restarted, over ${transport}`, async (t) => {
    const { definition, url, program } = await startEverything(t, { transport });
    const server = await kitbag.connectServer(transport, definition);
    const client = await connect(t, await addBot([server]));
    const echo = () => callForText(client, `mcp__${transport}__echo`, { message: 'hello' });
    assert.equal(await echo(), 'Echo: hello');

    await program.stop('SIGKILL');
    await startEverything(t, { transport, port: new URL(url).port });
    assert.equal(await echo(), 'Echo: hello');
  });
}

for (const version of [LEGACY, MODERN]) {
  test(`server-everything gets a ${version} bot's answers`, async (t) => {
    const handlers = {
      'elicitation/create': () => ({ action: 'accept', content: { name: 'Typed name' } }),
      'sampling/createMessage': () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Sampled' } }),
    };
    const client = await connect(t, await addBot([everything]), { version, handlers, path: '/mcp/everything' });
    assert.match(await callForText(client, 'trigger-elicitation-request'), /Typed name/);
    assert.match(await callForText(client, 'trigger-sampling-request', { prompt: 'Hello' }), /Sampled/);
  });
}

test("server-filesystem asks for a bot's roots outside any call, and follows them only if it has no folder", async (t) => {
  const [given, first, second] = ['given', 'first', 'second'].map((name) => join(kitbag.userHome, name));
  for (const folder of [given, first, second]) mkdirSync(folder);
  const script = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const add = (name, ...args) => kitbag.connectServer(name, { command: process.execPath, args: [script, ...args] });
  const [files, own] = [await add('files'), await add('own', given)];

  let root = first;
  const handlers = { 'roots/list': () => ({ roots: [{ uri: pathToFileURL(root).href }] }) };
  const capabilities = { roots: { listChanged: true } };
  const client = await connect(t, await addBot([files, own]), { transport: 'stdio', handlers, capabilities });
  const uses = async (name, folder) =>
    (await callForText(client, `mcp__${name}__list_allowed_directories`)).endsWith(folder);
  assert.ok(await uses('own', given));
  await until('the first root to be in use', () => uses('files', root));
  root = second;
  await client.sendRootsListChanged();
  await until('the second root to be in use', () => uses('files', root));
  assert.ok(await uses('own', given));
});
