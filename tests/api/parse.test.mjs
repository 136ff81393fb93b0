// The route around the paste crate, whose own tests cover the formats.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { stdioFixture } from '../support/fixture.mjs';
import { MASK, assertProblem, startKitbag } from '../support/kitbag.mjs';
import { FILESYSTEM_SNIPPET } from '../support/real-servers.mjs';
import { assertFields, names, userServers } from './setup.mjs';

const kitbag = await startKitbag({ after });
const parse = async (text) => (await kitbag.post('/api/mcp/parse', { text })).servers;

test('a draft gives values back as typed, and nothing is stored', async () => {
  const entry = { command: 'notes-server', args: ['--fast'], env: { NOTES_KEY: 'k3y-as-typed-0192' } };
  const before = await userServers(kitbag);
  const [draft] = await parse(JSON.stringify({ mcpServers: { 'My Notes': entry } }));

  assertFields(draft, { title: 'My Notes', transport: 'stdio', ...entry, url: null, headers: {}, inputs: [] });
  assert.match(draft.name, /^[\w-]{1,48}$/);
  assert.deepEqual(await userServers(kitbag), before);
});

test('a folder placeholder becomes a labelled field, and the server waits for it', async () => {
  const [draft] = await parse(FILESYSTEM_SNIPPET);
  assert.equal(draft.inputs.length, 1);
  assertFields(draft.inputs[0], { kind: 'folder', placeholder: '/path/to/allowed/dir', required: true });
  assert.ok(draft.inputs[0].label);

  const unfilled = { ...draft, inputs: [{ ...draft.inputs[0], value: '' }] };
  assertProblem(await kitbag.request('POST', '/api/mcp/servers', unfilled), 400);
  assert.ok(!names(await userServers(kitbag)).includes(draft.name));
});

test('a filled-in secret reaches the server, and is stored as a secret wherever it stands', async (t) => {
  const fixture = stdioFixture(t);
  const { command, args } = fixture.definition;
  const [draft] = await parse(JSON.stringify({ mcpServers: { notes: { command, args: [...args, 'YOUR_API_KEY'] } } }));
  const value = 'plain looking words';
  const server = await kitbag.post('/api/mcp/servers', { ...draft, inputs: [{ ...draft.inputs[0], value }] });

  await kitbag.testServer(server);
  assert.deepEqual(fixture.starts()[0].args, [value]);
  assert.equal(server.args.at(-1), MASK);
  assert.ok(!kitbag.readConfig().includes(value));
});

test('text that is not a server is refused with what to paste instead', async () => {
  for (const text of ['', 'npm install some-package', 'cat notes.txt | sort', 'This server is very good at notes.']) {
    const answer = await kitbag.request('POST', '/api/mcp/parse', { text });
    assertProblem(answer, 400);
    assert.ok(answer.body.hints.length > 0, answer.text);
  }
});

test('1 MiB of text is read, and more is refused by naming the limit', async () => {
  // Line breaks double in JSON, so the request is larger than the text that the limit is about.
  const atLimit = FILESYSTEM_SNIPPET.padEnd(2 ** 20, '\n');
  assert.deepEqual(names(await parse(atLimit)), ['filesystem']);

  const answer = await kitbag.request('POST', '/api/mcp/parse', { text: `${atLimit}\n` });
  assertProblem(answer, 413);
  assert.match(answer.text, /1 Mi?B/);
});

test('another app’s timeout is read in its own unit, and a sample folder is not asked for', async () => {
  const draftOf = async (fields) =>
    (await parse(JSON.stringify({ mcpServers: { a: { command: 'a', ...fields } } })))[0];
  const timeouts = [{ timeout: 300 }, { timeout: 120_000 }, { timeout: 30_000 }, { tool_timeout_sec: 9000 }, {}];
  const drafts = await Promise.all(timeouts.map(draftOf));
  assert.deepEqual(
    drafts.map(({ timeout_secs }) => timeout_secs),
    [300, 120, undefined, 600, undefined],
  );
  for (const cwd of ['/path/to/server', '${workspaceFolder}', '.'])
    assert.equal((await draftOf({ cwd })).asks_for, undefined, cwd);
});
