// The examples do what their pages say. Only example.com and the registry are replaced, by servers on loopback.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { names, userServers } from '../api/setup.mjs';
import { manifest, zip } from '../support/bundles.mjs';
import { httpFixture } from '../support/fixture.mjs';
import { prepareKitbag, startKitbag } from '../support/kitbag.mjs';
import { KITBAG } from '../support/paths.mjs';
import { run } from '../support/processes.mjs';
import { listing, npmPackage, startRegistry } from '../support/registry.mjs';
import { blocks, codeSpans, read, table } from './pages.mjs';

const EXAMPLE_SERVER = 'https://mcp.example.com/mcp';
const NO_KEYCHAIN = { keychain: 'no-bus' };

/** Runs the lines in one shell, in which each must succeed. Resolves with all that they printed. */
async function runInShell(kitbag, lines) {
  assert.ok(lines.length > 0);
  const env = { ...kitbag.env, PATH: [dirname(KITBAG), kitbag.env.PATH].join(delimiter) };
  const args = ['--norc', '-euo', 'pipefail', '-c', lines.join('\n')];
  const { code, output } = await run(kitbag.scope, 'bash', args, { env, cwd: kitbag.userHome });
  assert.equal(code, 0, `${lines.join('\n')}\n${output}`);
  return output;
}

test('openapi.json is what `kitbag openapi` prints', async (t) => {
  const { stdout } = await (await prepareKitbag(t, NO_KEYCHAIN)).command('openapi');
  assert.ok(stdout === read('docs/openapi.json'), 'Run: target/debug/kitbag openapi > docs/openapi.json');
});

test('mcp-api.md: the tour runs', async (t) => {
  // curl exits with 0 after a refusal, and in `$(…)` or a pipeline nobody would see it fail, so failures are logged.
  const strictCurl = 'curl() { command curl --fail-with-body "$@" || { echo "curl failed: $*" >&2; return 1; }; }';
  const output = await runInShell(await startKitbag(t), [strictCurl, ...blocks(read('docs/mcp-api.md'), 'sh')]);
  assert.match(output, /Echo: Hello/);
  assert.doesNotMatch(output, /curl failed|"ok": ?false|"isError": ?true/);
});

test('cli.md and activity.md: the shell examples run', async (t) => {
  const [kitbag, { url }] = [await startKitbag(t, NO_KEYCHAIN), await httpFixture(t)];
  mkdirSync(join(kitbag.userHome, '.cursor'));
  const examples = ['docs/cli.md', 'docs/activity.md'].flatMap((page) => blocks(read(page), 'sh'));
  const output = await runInShell(
    kitbag,
    examples.map((example) => example.replace(EXAMPLE_SERVER, url)),
  );
  assert.match(output, /ticked for Cursor[^]*^notes +ready/m);
  assert.match(output, /^notes: ready$/m);
});

test('cli.md: each way of adding a server adds one', async (t) => {
  const { version } = JSON.parse(read('node_modules/@modelcontextprotocol/server-memory/package.json'));
  const packages = [npmPackage({ identifier: '@modelcontextprotocol/server-memory', version })];
  const registry = await startRegistry(t, [listing('com.example/notes', { packages })]);
  const kitbag = await startKitbag(t, { ...NO_KEYCHAIN, env: { KITBAG_REGISTRY_URL: registry.url } });
  const { url } = await httpFixture(t);
  writeFileSync(join(kitbag.userHome, 'snippet.json'), JSON.stringify({ mcpServers: { notes: { url } } }));
  writeFileSync(join(kitbag.userHome, 'notes.mcpb'), zip(manifest()));

  for (const [, cell] of table(read('docs/cli.md'), 'From')) {
    await runInShell(kitbag, [codeSpans(cell)[0].replace(EXAMPLE_SERVER, url)]);
    const [server, ...others] = await userServers(kitbag);
    assert.deepEqual([server.status, others], ['ready', []], cell);
    await kitbag.delete(`/api/mcp/servers/${server.id}`);
  }
});

test('mcp-json.md and sandbox.md: the files are read as they are described', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  kitbag.writeConfig(blocks(read('docs/mcp-json.md'), 'json')[0]);
  const [browser, notes] = await userServers(kitbag);
  assert.deepEqual([browser.title, browser.timeout_secs, notes.url], ['Browser', 20, EXAMPLE_SERVER]);

  const [entry] = blocks(read('docs/sandbox.md'), 'json');
  kitbag.writeConfig(`{"mcpServers": {"boxed": ${entry}}}`);
  const servers = await userServers(kitbag);
  assert.deepEqual([names(servers), servers[0].access.network], [['boxed'], false]);
});

test('mcp-json.md: its table and the schema have the same fields', () => {
  const schema = JSON.parse(read('docs/mcp.schema.json'));
  const documented = table(read('docs/mcp-json.md'), 'Field').flatMap(([cell]) => codeSpans(cell));
  assert.deepEqual(documented.sort(), Object.keys(schema.definitions.entry.properties).sort());
});

test('paste.md: the example is read, and each placeholder becomes a field', async (t) => {
  const [kitbag, page] = [await startKitbag(t, NO_KEYCHAIN), read('docs/paste.md')];
  const parse = async (text) => (await kitbag.post('/api/mcp/parse', { text })).servers[0];

  const [, example] = blocks(page, 'sh')[0].match(/^echo '(.+)' \|/);
  assert.deepEqual(
    (await parse(example)).inputs.map(({ kind }) => kind),
    ['folder'],
  );

  const placeholders = table(page, 'Placeholder').flatMap(([, cell]) => codeSpans(cell));
  for (const placeholder of placeholders) {
    const entry = { command: 'notes-mcp', env: { NOTES_KEY: placeholder } };
    const text = placeholder.startsWith('docker') ? `${placeholder} example/notes` : JSON.stringify(entry);
    assert.notDeepEqual((await parse(text)).inputs, [], placeholder);
  }
});

test('paste.md: each wrapper is taken off', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const plain = ['uvx notes-mcp', {}];
  // For each piece of code in the table: a whole paste around it, and the launch and settings that it gives.
  const cases = {
    'cmd /c npx …': ['cmd /c npx notes-mcp', 'npx notes-mcp', {}],
    'env A=b npx …': ['env A=b npx notes-mcp', 'npx notes-mcp', { A: 'b' }],
    'npx mcp-remote URL --header …': [`npx mcp-remote ${EXAMPLE_SERVER} --header A:b`, EXAMPLE_SERVER, { A: 'b' }],
    'docker run -e A=b': ['docker run -e A=b example/notes', 'docker run -e A example/notes', { A: 'b' }],
    '--transport http --port 8080': [
      'uvx notes-mcp --transport http --port 8080',
      'uvx notes-mcp --transport stdio',
      {},
    ],
    '--http': ['uvx notes-mcp --http', ...plain],
    sse: ['uvx notes-mcp sse', 'uvx notes-mcp stdio', {}],
    'MCP_TRANSPORT=http': ['MCP_TRANSPORT=http uvx notes-mcp', 'uvx notes-mcp', { MCP_TRANSPORT: 'stdio' }],
    'pip install NAME': ['pip install notes-mcp\nnotes-mcp', ...plain],
    'npm install -g NAME': ['npm install -g notes-mcp\nnotes-mcp', 'npx -y notes-mcp', {}],
  };
  const documented = table(read('docs/paste.md'), 'Pasted').flatMap(([cell]) => codeSpans(cell));
  assert.deepEqual(
    documented.filter((code) => code !== 'NAME'),
    Object.keys(cases),
  );

  for (const [text, ...expected] of Object.values(cases)) {
    const [{ command, args, url, env, headers }] = (await kitbag.post('/api/mcp/parse', { text })).servers;
    assert.deepEqual([url ?? [command, ...args].join(' '), { ...env, ...headers }], expected, text);
  }
});
