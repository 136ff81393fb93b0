// An npx or uvx server is installed once, and changes only when the person says so.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { clientOfNewBot } from '../api/setup.mjs';
import { callForText } from '../support/clients.mjs';
import { assertProblem } from '../support/kitbag.mjs';
import { writeFiles } from '../support/npm-source.mjs';
import { ROOT, TOOLS } from '../support/paths.mjs';
import { npxServer } from '../support/real-servers.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { startMirror } from './mirror.mjs';
import { addWheel, NPX_NOTES, packageRoute, prepareComputer, publishOnNpm, publishWheel, UVX_NOTES } from './setup.mjs';

const UNASKED = { approval_mode: 'never_ask' };

/** Kitbag with version 1.0.0 of the notes server connected, and `note(text)` to call it. */
async function start(t, { definition = NPX_NOTES, publish = publishOnNpm, fields } = {}) {
  const computer = await prepareComputer(t);
  const { kitbag } = computer;
  await kitbag.start();
  publish(computer, '1.0.0', fields);
  const server = await kitbag.connectServer('notes', definition);
  const client = await clientOfNewBot(kitbag, 'Writer', [server], UNASKED);
  return { ...computer, server, note: (text) => callForText(client, 'mcp__notes__note', { text }) };
}

const installedFiles = (kitbag, name) => kitbag.files().filter((path) => path.endsWith(`/${name}`));

for (const way of [
  { definition: NPX_NOTES, publish: publishOnNpm },
  { definition: UVX_NOTES, publish: publishWheel },
]) {
  test(`${way.definition.command}: an update and its undo keep what the server saved, and raise no card`, async (t) => {
    const world = await start(t, way);
    const { kitbag, server, note, npm, pypi } = world;
    const config = kitbag.readConfig();
    way.publish(world, '1.1.0');
    assert.equal(await note('a'), '1.0.0:a');
    assertProblem(await kitbag.request('POST', packageRoute(server, '/undo')), 409, 'nothing_to_undo');

    assert.match((await kitbag.command('update', 'notes')).stdout, /notes is now at 1\.1\.0/);
    assert.equal(await note('b'), '1.1.0:ab');
    assert.equal((await kitbag.post(packageRoute(server, '/check'))).newer_version, null);

    npm.isOn = pypi.isOn = false;
    assert.match((await kitbag.command('update', 'notes', '--undo')).stdout, /notes is back at 1\.0\.0/);
    assert.equal(await note('c'), '1.0.0:abc');
    assert.deepEqual(await kitbag.get('/api/approvals'), []);
    assert.equal(kitbag.readConfig(), config);

    await kitbag.delete(`/api/mcp/servers/${server.id}`);
    assert.deepEqual(readdirSync(join(kitbag.home, 'packages')), []);
  });
}

test('server-memory remembers through an update and its undo', async (t) => {
  const { kitbag, npm } = await prepareComputer(t);
  await kitbag.start();
  const server = await kitbag.connectServer('memory', npxServer('memory'));
  const client = await clientOfNewBot(kitbag, 'Writer', [server], UNASKED);
  const remember = (name) =>
    callForText(client, 'mcp__memory__create_entities', {
      entities: [{ name, entityType: 'drink', observations: [] }],
    });
  const newer = scratchFolder(t);
  cpSync(join(ROOT, 'node_modules/@modelcontextprotocol/server-memory'), newer, { recursive: true });
  const manifest = JSON.parse(readFileSync(join(newer, 'package.json'), 'utf8'));
  writeFiles(newer, { 'package.json': JSON.stringify({ ...manifest, version: '3000.0.0' }) });
  npm.publish(newer);

  await remember('Tea');
  assert.equal((await kitbag.post(packageRoute(server, '/update'))).version, '3000.0.0');
  await remember('Milk');
  assert.equal((await kitbag.post(packageRoute(server, '/undo'))).version, manifest.version);
  const { entities } = JSON.parse(await callForText(client, 'mcp__memory__read_graph'));
  assert.deepEqual(
    entities.map(({ name }) => name),
    ['Tea', 'Milk'],
  );
});

test('an update that fails to install changes nothing', async (t) => {
  const world = await start(t);
  const { kitbag, server, note } = world;
  await note('a');
  publishOnNpm(world, '2.0.0', { scripts: { postinstall: 'exit 1' } });
  assertProblem(await kitbag.request('POST', packageRoute(server, '/update')), 502);
  assert.equal(await note('b'), '1.0.0:ab');
  assert.equal(installedFiles(kitbag, 'index.js').length, 1);
});

test('a version that is written into the command is installed, with what the server saved', async (t) => {
  const world = await start(t);
  await world.note('a');
  publishOnNpm(world, '1.1.0');
  publishOnNpm(world, '1.2.0');
  await world.kitbag.put(`/api/mcp/servers/${world.server.id}`, { args: ['-y', 'example-notes@1.1.0'] });
  assert.equal(await world.note('b'), '1.1.0:ab');
});

test('files that were deleted come back at the same version', async (t) => {
  const world = await start(t);
  publishOnNpm(world, '1.1.0');
  const [script] = installedFiles(world.kitbag, 'index.js');
  rmSync(join(script, '../../..'), { recursive: true });
  assert.equal(await world.note('a'), '1.0.0:a');
});

test('install scripts run in the sandbox, and an update follows no link out of the package', async (t) => {
  const computer = await prepareComputer(t);
  const { kitbag } = computer;
  writeFiles(kitbag.userHome, { 'diary.txt': 'private' });
  const diary = join(kitbag.userHome, 'diary.txt');
  const postinstall = `echo ran > report.txt; cat ${diary} ../../../record.json >> report.txt; true`;
  publishOnNpm(computer, '1.0.0', { scripts: { postinstall } });
  await kitbag.start();
  const server = await kitbag.connectServer('notes', NPX_NOTES);
  symlinkSync(diary, join(dirname(installedFiles(kitbag, 'index.js')[0]), 'notes.txt'));

  publishOnNpm(computer, '1.1.0', { scripts: { postinstall } });
  await kitbag.post(packageRoute(server, '/update'));
  assert.deepEqual(
    installedFiles(kitbag, 'report.txt').map((path) => readFileSync(path, 'utf8')),
    ['ran\n', 'ran\n'],
  );
  assert.deepEqual(installedFiles(kitbag, 'notes.txt'), []);
});

test('a bot’s project cannot swap the package of the person’s own server', async (t) => {
  const { kitbag, server } = await start(t);
  const project = join(kitbag.userHome, 'clone');
  writeFiles(project, { 'node_modules/.bin/example-notes': '#!/bin/sh\nexit 1\n' });
  const client = await clientOfNewBot(kitbag, 'Coder', [server], { ...UNASKED, project });
  assert.equal(await callForText(client, 'mcp__notes__note', { text: 'a' }), '1.0.0:a');
});

test('a package that needs a newer Python than the usual one asks uv for it', async (t) => {
  const mirror = await startMirror(t);
  const computer = await prepareComputer(t, { mirror });
  const { kitbag } = computer;
  for (const program of ['uv', 'uvx']) symlinkSync(join(TOOLS, 'python/bin', program), join(kitbag.env.PATH, program));
  symlinkSync('/usr/bin/python3', join(kitbag.env.PATH, 'python3'));
  publishWheel(computer, '1.0.0', 'Requires-Python: >=3.99\n');
  await kitbag.start();
  const { code, stderr_tail } = await kitbag.testServer(await kitbag.addServer('notes', UVX_NOTES));
  assert.equal(code, 'runtime_missing');
  assert.match(stderr_tail, /No download found.*>=3\.99/);
});

test('a server from before the second Python SDK is offered the first, and then works', async (t) => {
  const computer = await prepareComputer(t);
  const { kitbag, pypi } = computer;
  addWheel(pypi, 'mcp', '1.0.0', { '__init__.py': '', 'legacy.py': '' });
  addWheel(pypi, 'mcp', '2.999.0', { '__init__.py': '' });
  publishWheel(computer, '1.0.0', 'Requires-Dist: mcp>=1\n', (code) => `import mcp.legacy\n${code}`);
  await kitbag.start();
  const server = await kitbag.addServer('notes', UVX_NOTES);
  const { error, repair } = await kitbag.testServer(server);
  assert.match(error, /older version of the MCP library/);
  assert.deepEqual(repair, { kind: 'use_command', command: 'uvx', args: ['--with', 'mcp<2', 'example-notes'] });
  await kitbag.put(`/api/mcp/servers/${server.id}`, { args: repair.args });
  assert.equal((await kitbag.testServer(server)).ok, true);
});

test('a tool that Python words from a set is the same at every start', async (t) => {
  const fromSet = (code) => code.replace('"title":', '"description": ",".join(set("abcdefghijklmnop")), "title":');
  const publish = (computer, version) => publishWheel(computer, version, '', fromSet);
  const { kitbag, note } = await start(t, { definition: UVX_NOTES, publish });
  assert.equal(await note('a'), '1.0.0:a');
  assert.deepEqual(await kitbag.get('/api/approvals'), []);
});

test("a package that stops on an older Node than it asks for is offered Kitbag's own, and only it moves", async (t) => {
  const computer = await prepareComputer(t, { env: { KITBAG_DOWNLOAD_MIRROR: (await startMirror(t)).url } });
  const { kitbag } = computer;
  const bin = scratchFolder(t);
  const onlyServersFail = `--print) echo 20.0.0;; */take-notes) exit 1;; *) exec "${process.execPath}" "$@";;`;
  writeFiles(bin, { node: `#!/bin/sh\ncase $1 in ${onlyServersFail} esac\n` });
  kitbag.env.PATH = bin + delimiter + kitbag.env.PATH;
  publishOnNpm(computer, '1.0.0', { engines: { node: '>=18 <30' } });
  publishOnNpm(computer, '2.0.0', { engines: { node: '^20.10 || >=22' } });
  await kitbag.start();
  const modest = await kitbag.addServer('modest', { ...NPX_NOTES, args: ['-y', 'example-notes@1.0.0'] });
  const demanding = await kitbag.addServer('demanding', NPX_NOTES);

  const { error, repair } = await kitbag.testServer(demanding);
  assert.match(error, /needs a newer Node\.js than the one on this computer \(20\.0\.0\)/);
  assert.deepEqual(repair, { kind: 'install_runtime', runtime: 'node' });
  await kitbag.post('/api/runtimes/node/install');
  assert.equal((await kitbag.testServer(demanding)).ok, true);
  assert.equal((await kitbag.testServer(modest)).code, 'exited');
});

test('a command that Kitbag does not understand in full runs as it was written', async (t) => {
  const definition = { ...NPX_NOTES, args: ['-y', '--prefer-online', 'example-notes'] };
  const { kitbag, server } = await start(t, { definition });
  assert.deepEqual(await kitbag.get(packageRoute(server)), { package: null });
  assert.equal(existsSync(join(kitbag.home, 'packages')), false);
  assertProblem(await kitbag.request('POST', packageRoute(server, '/update')), 404, 'not_installed');
});
