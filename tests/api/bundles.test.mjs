import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { NOTES, SERVER, manifest, mcpb, option, pack, report, shelved, upload, zip } from '../support/bundles.mjs';
import { callForText } from '../support/clients.mjs';
import { MASK, assertProblem, startKitbag } from '../support/kitbag.mjs';
import { run } from '../support/processes.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { assertFields, clientOfNewBot, fileMode, userServers } from './setup.mjs';

const KEY = 'nk-7d41c0b95e2a8f63';
const NO_KEYCHAIN = { keychain: 'no-bus' };

async function open(kitbag, bundle) {
  const answer = await upload(kitbag, bundle);
  assert.equal(answer.status, 200, answer.text);
  const { id } = answer.body;
  return { ...answer.body, folder: join(kitbag.home, 'bundles', id), route: `/api/mcp/bundles/${id}/install` };
}

/** Installs a bundle and gives it to a new bot. */
async function install(kitbag, bundle, form) {
  const { route, folder } = await open(kitbag, bundle);
  const server = await kitbag.post(route, form);
  const outcome = await kitbag.testServer(server);
  assert.equal(outcome.ok, true, JSON.stringify(outcome));
  return { server, folder, client: await clientOfNewBot(kitbag, `user of ${server.name}`, [server]) };
}

async function assertNothingInstalled(kitbag) {
  assert.deepEqual(shelved(kitbag), []);
  assert.deepEqual(await userServers(kitbag), []);
}

/** The same zip, with another size in the listing of its last file. */
function claiming(size, bytes) {
  bytes.writeUInt32LE(size, bytes.lastIndexOf('PK\x01\x02') + 24);
  return bytes;
}

test('a bundle made by the official tool installs, a bot calls it, and deleting it deletes its files', async (t) => {
  const [kitbag, path] = await Promise.all([startKitbag(t), pack(t, NOTES, { 'bin/helper': ['', 0o755] })]);
  const filesBefore = kitbag.files();
  const bundle = await open(kitbag, path);
  const { folder } = bundle;
  assertFields(bundle, {
    name: 'notes',
    title: 'Notes',
    version: '1.2.0',
    author: 'Example Software',
    command: 'node',
    args: [join(folder, 'server/index.js'), '--most', '<Most results>', '<Folders>'],
  });
  assert.deepEqual(
    bundle.settings.map((setting) => [setting.key, setting.kind, setting.required, setting.default]),
    [
      ['key', 'string', true, []],
      ['folders', 'directory', true, [join(kitbag.userHome, 'Notes')]],
      ['most', 'number', false, ['10']],
      ['read_only', 'boolean', false, ['true']],
      ['language', 'string', false, []],
      ['index', 'file', false, []],
    ],
  );
  assert.deepEqual(kitbag.files(), filesBefore);

  const folders = ['/notes/with space', '/notes/${__dirname} $(date)'];
  const server = await kitbag.post(bundle.route, { values: { key: KEY, folders, read_only: false } });
  assertFields(server, { name: 'notes', title: 'Notes', scope: 'user', description: NOTES.description });
  await kitbag.delete(`/api/mcp/bundles/${bundle.id}`);
  await kitbag.put(`/api/mcp/servers/${server.id}`, { timeout_secs: 30 });
  await kitbag.restart();
  const started = await report(await clientOfNewBot(kitbag, 'writer', [server]));
  assertFields(started, { cwd: folder, args: ['--most', '10', ...folders] });
  assertFields(started.env, { NOTES_KEY: KEY, READ_ONLY: 'false', LANGUAGE_CODE: undefined, INDEX: undefined });
  assert.deepEqual([fileMode(join(folder, 'bin/helper')), fileMode(join(folder, 'manifest.json'))], [0o700, 0o600]);

  await kitbag.delete(`/api/mcp/servers/${server.id}`);
  await assertNothingInstalled(kitbag);
});

test('a sensitive value is stored encrypted and masked, wherever it stands and whatever it is called', async (t) => {
  const kitbag = await startKitbag(t);
  const fields = manifest({
    config: { args: ['server/index.js', 'as:${user_config.a}'], env: { COLOUR: '${user_config.b}' } },
    user_config: { a: option('string', 'A', { sensitive: true }), b: option('string', 'B', { sensitive: true }) },
  });
  const values = { a: 'plain looking words', b: 'some more of them' };
  const { server, client } = await install(kitbag, zip(fields), { values });

  assertFields(server, { args: ['server/index.js', `as:${MASK}`], env: { COLOUR: MASK } });
  const { args, env } = await report(client);
  assert.deepEqual([args, env.COLOUR], [[`as:${values.a}`], values.b]);
  const everything = [...kitbag.files().map((file) => readFileSync(file)), ...kitbag.answers, kitbag.output];
  assert.ok(!everything.some((text) => text.includes(values.a) || text.includes(values.b)));
});

test('a signed bundle installs', async (t) => {
  const [kitbag, path] = await Promise.all([startKitbag(t, NO_KEYCHAIN), pack(t, manifest())]);
  const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(kitbag.userHome, name));
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=Example'];
  await run(t, 'openssl', [...request, '-keyout', key, '-out', certificate], { env: kitbag.env });
  await mcpb(t, 'sign', path, '--cert', certificate, '--key', key);
  assert.ok(readFileSync(path, 'latin1').endsWith('MCPB_SIG_END'));

  const { client, folder } = await install(kitbag, path);
  assert.equal((await report(client)).cwd, folder);
});

test('each kind of bundle starts', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);

  await t.test('a program that was packed without its right to run, with this system’s overrides', async () => {
    const platform_overrides = { linux: { args: ['here'], env: { SYSTEM: 'linux' } }, win32: { command: 'other.exe' } };
    const mcp_config = { command: 'server/index.js', args: ['anywhere'], platform_overrides };
    const server = { type: 'binary', entry_point: 'server/index.js', mcp_config };
    const { client, folder } = await install(kitbag, zip(manifest({ name: 'binary', server })));
    const { file, args, env } = await report(client, 'binary');
    assert.deepEqual([file, args, env.SYSTEM], [join(folder, 'server/index.js'), ['here'], 'linux']);
  });

  await t.test('Python, in the first format and with Windows paths', async () => {
    const mcp_config = { command: 'python', args: ['main.py'], env: { PYTHONPATH: '${__dirname}/lib' } };
    const server = { type: 'python', entry_point: 'main.py', mcp_config };
    const fields = manifest({ name: 'python', server, manifest_version: undefined, dxt_version: '0.1' });
    const files = { 'main.py': 'import own', 'lib\\own.py': 'import os\nos.execlp("node", "node", "server/index.js")' };
    const installed = await install(kitbag, zip(fields, files));
    assert.equal(installed.server.command, 'python3');
    assert.equal((await report(installed.client, 'python')).cwd, installed.folder);
  });

  await t.test('uv, which fetches the packages that it names', async () => {
    const fields = manifest({ name: 'uv', manifest_version: '0.4', server: { type: 'uv', entry_point: 'main.py' } });
    const files = {
      'pyproject.toml': `
        project = { name = "clock", version = "1", dependencies = ["mcp-server-time"] }
        # Only this system's packages are here to lock.
        tool.uv.environments = ["sys_platform == 'linux' and python_version < '3.14'"]`,
      'main.py': 'from mcp_server_time import main\nmain()',
    };
    const { client } = await install(kitbag, zip(fields, files));
    assert.match(await callForText(client, 'mcp__uv__get_current_time', { timezone: 'Asia/Tokyo' }), /\+09:00/);
  });
});

test('blank and multiple values never shift an argument onto another flag', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const args = ['--name', '${user_config.name}', '--safe', '${user_config.none}', '--in=${user_config.some}'];
  const fields = manifest({
    config: { args: ['server/index.js', ...args, '${DOWNLOADS}', '${other}'], env: { ALL: '${user_config.some}' } },
    user_config: {
      name: option('string', 'Name'),
      none: option('directory', 'None', { multiple: true, default: ['${HOME}'] }),
      some: option('file', 'Some', { multiple: true }),
    },
  });
  const downloads = join(kitbag.userHome, 'Downloads');
  mkdirSync(downloads);
  const { client } = await install(kitbag, zip(fields), { values: { none: [], some: ['/a', ' ', '/b'] } });
  const started = await report(client);
  assert.deepEqual(started.args, ['--name', '', '--safe', '--in=/a', '--in=/b', downloads, '${other}']);
  assert.equal(started.env.ALL, '/a:/b');
});

test('values that do not fit are refused by name, and the upload can be tried again', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const { route } = await open(kitbag, zip(NOTES));
  for (const [values, message] of [
    [{ key: ' ' }, '“Notes key” is still empty.'],
    [{ folders: [] }, '“Folders” is still empty.'],
    [{ most: 0 }, '“Most results” must be at least 1.'],
    [{ most: '101' }, '“Most results” must be at most 100.'],
    [{ most: 'NaN' }, '“Most results” must be a number.'],
    [{ read_only: 'perhaps' }, '“Read only” must be true or false.'],
    [{ language: ['en', 'fr'] }, '“Language” takes only one value.'],
    [{ colour: 'red' }, 'This bundle has no setting called “colour”.'],
    [{ key: { KEY } }, '“values.key” must be text, a number, true, false or a list of texts'],
    [{ language: 'e\0n' }, 'A value cannot hold a NUL character.'],
  ]) {
    const answer = await kitbag.request('POST', route, { values: { key: KEY, ...values } });
    assertProblem(answer, 400);
    assert.ok(answer.body.error.includes(message), answer.text);
    await assertNothingInstalled(kitbag);
  }
  assertProblem(await kitbag.request('POST', route, { name: 'kitbag', values: { key: KEY } }), 409, 'name_taken');
  await assertNothingInstalled(kitbag);
  assert.equal((await kitbag.post(route, { values: { key: KEY } })).name, 'notes');
});

test('a bad bundle is refused, and leaves nothing behind', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const filesBefore = kitbag.files();
  const outside = join(kitbag.userHome, 'outside');
  const plain = manifest();
  const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
  const escapes = ['../../../outside', 'server/../../x', '..\\..\\x', outside, '\\x', 'C:/x', 'C:x', 'a/.. /x'];
  const repeating = manifest({
    config: { args: ['${user_config.a}'.repeat(20_000)] },
    user_config: { a: option('string', 'A'.repeat(100)) },
  });
  const keyInCommand = { ...NOTES, server: manifest({ config: { command: '${user_config.key}' } }).server };

  for (const [status, code, message, bytes] of [
    ...escapes.map((name) => [400, 'unsafe_bundle', /would land outside its folder/, zip(plain, { [name]: 'x' })]),
    [400, 'unsafe_bundle', /“up” is a link/, zip(plain, { up: [kitbag.userHome, 0o120777], 'up/outside': 'x' })],
    [400, 'unsafe_bundle', /leave “Notes key” unprotected/, zip(keyInCommand)],
    [413, 'too_large', /2 GiB when unpacked/, claiming(2 ** 31, zip(plain))],
    [
      413,
      'too_large',
      /100,000 files/,
      zip(
        plain,
        many(2500, (index) => [`${index}/${'a/'.repeat(40)}x`, '']),
      ),
    ],
    [413, 'too_large', /1024 bytes in a file's path/, zip(plain, { ['a/'.repeat(512) + 'x']: '' })],
    [413, 'too_large', /1 MiB for its manifest/, zip(manifest({ description: 'a'.repeat(2 ** 20) }))],
    [413, 'too_large', /1 MiB for its command/, zip(repeating)],
    [413, 'too_large', /200 settings/, zip(manifest({ user_config: many(201, (key) => [key, option('file', '')]) }))],
    [400, 'not_a_bundle', /not a bundle/, Buffer.alloc(0)],
    [400, 'not_a_bundle', /not a bundle/, zip(plain).subarray(0, -30)],
    [400, 'not_a_bundle', /not a bundle/, zip(plain, { 'manifest.json': null })],
    [400, 'bad_bundle', /manifest cannot be read/, zip(plain, { 'manifest.json': '{' })],
    [400, 'bad_bundle', /missing field `server`/, zip(manifest({ server: undefined }))],
    [400, 'bad_bundle', /has the name of a folder/, zip(plain, { 'server/index.js/x': '' })],
    [400, 'unsupported_bundle', /format 0\.5, and Kitbag reads 0\.1 to 0\.4/, zip({ manifest_version: '0.5' })],
    [400, 'unsupported_bundle', /not made for Linux/, zip(manifest({ compatibility: { platforms: ['darwin'] } }))],
  ]) {
    const answer = await upload(kitbag, bytes);
    assertProblem(answer, status, code);
    assert.match(answer.body.error, message);
  }
  const announced = await upload(kitbag, Buffer.alloc(1), { 'content-length': 2 ** 29 + 1 });
  assertProblem(announced, 413);
  assert.match(announced.body.error, /512 MiB/);

  // What a file really holds shows only when it is unpacked.
  const { route } = await open(kitbag, claiming(10, zip(plain, { larger: '0'.repeat(2 ** 22) })));
  assertProblem(await kitbag.request('POST', route), 400, 'bad_bundle');

  await assertNothingInstalled(kitbag);
  assert.deepEqual(kitbag.files(), filesBefore);
  assert.equal(existsSync(outside), false);
});

test('an install that is abandoned or cut short leaves nothing behind', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const uploads = [];
  for (let count = 0; count < 9; count += 1) uploads.push(await open(kitbag, zip(manifest())));
  const [pushedOut, forgotten, cutShort, finished] = uploads;
  await kitbag.delete(`/api/mcp/bundles/${forgotten.id}`);
  for (const { route } of [pushedOut, forgotten]) assertProblem(await kitbag.request('POST', route), 404);
  await assertNothingInstalled(kitbag);

  // As a crash leaves them: one before its server was saved, and one just after.
  await kitbag.post(finished.route);
  await kitbag.kill();
  mkdirSync(cutShort.folder);
  for (const { folder } of [cutShort, finished]) writeFileSync(`${folder}.pending`, '');
  await kitbag.start();
  assert.deepEqual(shelved(kitbag), [finished.id]);
});

test('a bundle can be opened by its path, and what is installed is the file as it was then', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const path = join(kitbag.userHome, 'notes.mcpb');
  writeFileSync(path, zip(manifest()));
  const { id } = await kitbag.post('/api/mcp/bundles/open', { path });
  writeFileSync(path, zip(manifest(), { 'server/index.js': 'changed' }));
  await kitbag.post(`/api/mcp/bundles/${id}/install`);
  assert.equal(readFileSync(join(kitbag.home, 'bundles', id, 'server/index.js'), 'utf8'), SERVER);

  const openPath = (other) => kitbag.request('POST', '/api/mcp/bundles/open', { path: other });
  for (const other of [kitbag.userHome, `${path}.gone`]) assertProblem(await openPath(other), 404);
  truncateSync(path, 2 ** 29 + 1);
  assertProblem(await openPath(path), 413);
});

test('a bundle replaces only a server that was installed from a version of it', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const { server } = await install(kitbag, zip(manifest()));
  const namesake = await open(kitbag, zip(manifest({ author: { name: 'Another Maker' } })));
  assert.equal(namesake.updates, null);
  assertProblem(await kitbag.request('POST', namesake.route, { replaces: server.id }), 400);

  const newer = await open(kitbag, zip(manifest({ version: '2.0.0' })));
  const { id } = await kitbag.post(newer.route, { name: 'newer' });
  assert.equal((await kitbag.post(newer.route, { replaces: id, title: 'Again' })).id, id);
  assertProblem(await kitbag.request('POST', newer.route, { replaces: server.id }), 400);

  const other = await kitbag.addServer('other', { command: 'true' });
  assertProblem(await kitbag.request('POST', newer.route, { replaces: other.id }), 400);
});

test('an update keeps the ticks, the key and the saved files, and a refused one changes nothing', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  mkdirSync(join(kitbag.userHome, 'Notes'));
  const access = { folders: [], network: false, full: false };
  const old = await install(kitbag, zip(NOTES, { 'old.js': '' }), { values: { key: KEY }, access });
  await report(old.client);
  mkdirSync(join(old.folder, 'data'));
  writeFileSync(join(old.folder, 'data/list.txt'), 'oats');
  // As after a restore from a backup. The server has not changed it.
  utimesSync(join(old.folder, 'old.js'), 0, 0);
  const replaces = old.server.id;

  const newer = await open(kitbag, zip({ ...NOTES, version: '2.0.0' }));
  assertFields(newer.updates, { version: '1.2.0', kept_settings: ['key'] });
  assert.equal(newer.updates.server.id, replaces);
  assertProblem(await kitbag.request('POST', newer.route, { replaces, name: 'kitbag' }), 409);
  assert.deepEqual([shelved(kitbag).length, (await report(old.client)).cwd], [1, old.folder]);

  assertFields(await kitbag.post(newer.route, { replaces }), { id: replaces, name: 'notes', access });
  const { cwd, env } = await report(old.client);
  assert.deepEqual([cwd, env.NOTES_KEY, shelved(kitbag)], [newer.folder, KEY, [newer.id]]);
  assert.equal(readFileSync(join(cwd, 'data/list.txt'), 'utf8'), 'oats');
  assert.ok(!existsSync(join(cwd, 'old.js')));

  const path = join(kitbag.userHome, 'notes.mcpb');
  writeFileSync(path, zip({ ...NOTES, version: '3.0.0' }));
  assert.match((await kitbag.command('add', path, '--set', 'key=x')).output, /add --update/);
  assert.match((await kitbag.command('add', path, '--update')).output, /^Updated notes, with 1 tool/);
  assert.equal((await report(old.client)).env.NOTES_KEY, KEY);
});

test('deleting a server deletes no files that another needs, and none that are not a bundle’s', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  const { route, folder, id } = await open(kitbag, zip(manifest()));
  const own = scratchFolder(t);
  writeFileSync(join(own, 'list.txt'), 'oats');
  const folders = [own, join(kitbag.home, 'bundles'), join(kitbag.home, 'bundles') + '/..'];
  const entries = folders.map((cwd, index) => [`own${index}`, { command: 'true', cwd }]);
  kitbag.writeConfig({ mcpServers: Object.fromEntries(entries) });
  const [first, second] = [await kitbag.post(route), await kitbag.post(route, { name: 'second' })];
  symlinkSync(own, join(folder, 'made-by-the-server'));

  for (const server of await userServers(kitbag)) {
    if (server.id !== second.id) await kitbag.delete(`/api/mcp/servers/${server.id}`);
  }
  assertProblem(await kitbag.request('GET', `/api/mcp/servers/${first.id}`), 404);
  assert.deepEqual(shelved(kitbag), [id]);
  assert.equal(readFileSync(join(folder, 'server/index.js'), 'utf8'), SERVER);

  await kitbag.delete(`/api/mcp/servers/${second.id}`);
  await assertNothingInstalled(kitbag);
  assert.equal(readFileSync(join(own, 'list.txt'), 'utf8'), 'oats');
});

test('a bundle whose server is waiting to be deleted is installed afresh', async (t) => {
  const kitbag = await startKitbag(t, NO_KEYCHAIN);
  mkdirSync(join(kitbag.userHome, 'Notes'));
  const { server } = await install(kitbag, zip(NOTES), { values: { key: KEY } });
  await kitbag.post('/api/deletions', { from: 'servers', id: server.id });
  assert.ok(!(await open(kitbag, zip({ ...NOTES, version: '2.0.0' }))).updates);
});
