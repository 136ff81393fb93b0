// What Kitbag says that a server can reach, and what it says when the sandbox has stopped one.

import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { serveOnLoopback } from '../support/http.mjs';
import { assertProblem, startKitbag } from '../support/kitbag.mjs';
import { plant, PROBER, prober, startingWith, use, useProber } from './setup.mjs';

const kitbag = await startKitbag({ after }, { keychain: 'no-bus', env: { KITBAG_LANDLOCK_ABI: '4' } });
const { userHome: home } = kitbag;
const reachOf = (draft) => kitbag.post('/api/mcp/reach', { command: 'some-server', ...draft });
const quoted = JSON.stringify;

test('a preview lists the places that a command and its settings name, and makes none', async () => {
  const [notes, documents] = [plant(home, 'Documents/notes.txt'), join(home, 'Documents')];
  plant(home, 'Documents/diary.txt');
  const code = join(plant(home, 'code/package.json'), '..');
  const cases = [
    [{ args: ['~/Documents'] }, [documents]],
    [{ args: [`--notes=${notes}`] }, [notes]],
    [{ args: [`file://${notes}`] }, [notes]],
    [{ args: ['--db', join(documents, 'shop.sqlite')] }, [documents]],
    [{ args: [documents, notes] }, [documents]],
    [{ args: ['--output', join(home, 'not/yet')] }, [join(home, 'not/yet')]],
    [{ args: [plant(code, 'dist/index.js')] }, [`read ${code}`]],
    [{ command: plant(code, 'start', '#!/bin/sh') }, [`read ${code}`]],
    [{ env: { FOLDERS: `${documents},${code}` } }, [documents, code]],
    [{ env: { PLACE: '${HOME}/Documents' } }, [documents]],
    [
      { args: ['Documents', '--base', '/', '/api/v1', 'https://example.com/a.txt', '@scope/name', '/dev/stderr', ''] },
      [],
    ],
    [{ args: ['--config', join(home, 'missing.json'), kitbag.configFile] }, []],
  ];
  for (const [draft, expected] of cases) {
    const { places } = await reachOf(draft);
    const found = places.map(({ path, can_change }) => (can_change ? path : `read ${path}`));
    assert.deepEqual(found, expected, quoted(draft));
  }
  assert.ok(!existsSync(join(home, 'not')));
});

test('a preview says which servers need full access', async () => {
  const reasonFor = async (command, ...args) => (await reachOf({ command, args })).needs_full_access;
  assert.equal(await reasonFor('docker', 'run', '-i', 'some/image'), 'containers');
  assert.equal(await reasonFor('/usr/bin/safaridriver', '--mcp'), 'controls_apps');
  assert.equal(await reasonFor('npx', '@playwright/mcp'), 'browser_window');
  assert.equal(await reasonFor('npx', '@playwright/mcp', '--headless'), null);
});

test('where there is no sandbox, no limit is shown', async (t) => {
  const old = await startKitbag(t, { keychain: 'no-bus', env: { KITBAG_LANDLOCK_ABI: '0' } });
  const { server, attempt } = await useProber(old, 'one', { access: { network: false } });
  const { confinement, places, network } = await old.get(`/api/mcp/servers/${server.id}/reach`);
  assert.deepEqual({ confinement, places, network }, { confinement: 'unavailable', places: [], network: true });
  assert.equal(await attempt('read', plant(old.userHome, 'diary.txt')), 'ok: planted');
});

test('a file or folder that is not there yet can be written, and a saved setting stays secret', async () => {
  const [log, output] = [join(home, 'server.log'), join(home, 'out/pictures')];
  const { server, attempt } = await useProber(kitbag, 'new', { args: ['--out', output], env: { LOG_FILE: log } });
  assert.equal(await attempt('write', log), 'ok: ');
  assert.equal(await attempt('write', join(output, 'one.png')), 'ok: ');
  const { places } = await kitbag.get(`/api/mcp/servers/${server.id}/reach`);
  assert.deepEqual(places.at(1), {
    path: null,
    setting: 'LOG_FILE',
    can_change: true,
    holds_home: false,
    is_new: false,
  });
});

test('a folder that may be mistyped is not made, and both the preview and Connect say that it is not there', async () => {
  const typo = join(home, 'Valut');
  const cases = [
    [{ args: ['~/Valut'] }, { kind: 'choose_path', missing: '~/Valut', is_folder: true }],
    [{ args: [`--notes=${typo}`] }, { kind: 'choose_path', missing: typo, is_folder: true }],
    [{ env: { VAULT: typo } }, { kind: 'enter_settings', names: ['VAULT'] }],
  ];
  for (const [index, [fields, repair]] of cases.entries()) {
    const { places, absent } = await reachOf(fields);
    assert.deepEqual([places, absent.map(({ path }) => path)], [[], [typo]]);
    const report = await kitbag.testServer(await kitbag.addServer(`mistyped${index}`, prober(fields)));
    assert.deepEqual([report.code, report.repair], ['missing_setting', repair]);
  }
  assert.equal(existsSync(typo), false);
  assert.equal((await reachOf({ args: ['--db', join(typo, 'shop.db')] })).places[0].is_new, true);

  const inbox = join(plant(home, 'Inbox/letter.txt'), '..');
  const args = [inbox, join(inbox, 'later'), '--remote', '/var/www/shop'];
  await kitbag.connectServer('unblamed', prober({ args, env: { HISTORY: typo } }));
});

test('a version manager in the home folder is a runtime', async () => {
  const file = plant(home, '.nvm/versions/node/v22.0.0/lib/file');
  const { attempt } = await useProber(kitbag, 'managed');
  assert.equal(await attempt('read', file), 'ok: planted');
  assert.equal(await attempt('write', file), 'EACCES');
});

test("a package cache that the person's settings name can be written on its first use", async (t) => {
  const fresh = await startKitbag(t, { keychain: 'no-bus' });
  const cache = join(fresh.userHome, 'caches/pip');
  plant(fresh.userHome, '.config/pip/pip.conf', `[global]\ncache-dir = ${cache}\n`);
  const command = plant(fresh.userHome, 'tools/bin/pipx', `#!/bin/sh\nexec "${process.execPath}" "$@"\n`);
  chmodSync(command, 0o755);
  const { call } = await use(fresh, 'fetcher', { command, args: [PROBER] });
  assert.equal(await call('attempt', { action: 'write', args: [join(cache, 'package')] }), 'ok: ');
});

test('access is saved in mcp.json, and bad access is refused', async () => {
  const server = await kitbag.addServer('saved', prober({ access: { folders: ['~/Documents'] } }));
  await kitbag.put(`/api/mcp/servers/${server.id}`, { title: 'Saved' });
  assert.deepEqual(JSON.parse(readFileSync(kitbag.configFile)).mcpServers.saved.access, { folders: ['~/Documents'] });
  for (const access of [{ folders: ['Documents'] }, { netwrok: false }, { folders: Array(101).fill(home) }]) {
    assertProblem(await kitbag.request('PUT', `/api/mcp/servers/${server.id}`, { access }), 400);
  }
});

test('a server that the sandbox stops is told so, and its repair repairs', async (t) => {
  const origin = await serveOnLoopback(t, (_, response) => response.end());
  const [ledger, saved] = [plant(home, 'Accounts/ledger.csv'), plant(home, '.prober/saved.json')];
  const cases = [
    [`fs.readFileSync(${quoted(ledger)})`, { kind: 'allow_folder', folder: join(home, 'Accounts') }],
    [`fs.readFileSync(os.homedir() + '/.prober/saved.json')`, { kind: 'allow_folder', folder: join(saved, '..') }],
    [`await fetch(${quoted(origin)})`, { kind: 'allow_network' }],
    [`fs.writeFileSync(${quoted(join(home, 'top.txt'))}, '')`, { kind: 'give_full_access' }],
  ];
  for (const [index, [code, repair]] of cases.entries()) {
    const server = await kitbag.addServer(`stopped${index}`, { ...startingWith(t, code), access: { network: false } });
    const report = await kitbag.testServer(server);
    assert.deepEqual([report.code, report.repair], ['blocked_by_sandbox', repair], report.stderr_tail);
    const access = {
      folders: repair.folder ? [repair.folder] : [],
      network: repair.kind === 'allow_network',
      full: repair.kind === 'give_full_access',
    };
    await kitbag.put(`/api/mcp/servers/${server.id}`, { access });
    assert.equal((await kitbag.testServer(server)).ok, true, code);
  }
});

test('a call that the sandbox stops says so, to the bot and on the server’s page', async () => {
  const receipt = plant(home, 'Receipts/march.txt');
  const { server, call } = await use(kitbag, 'caller', prober());
  const read = () => call('attempt', { action: 'read', args: [receipt], fails: true });
  await assert.rejects(read, /EACCES.*which Kitbag keeps closed to it/);
  const { problem } = await kitbag.get(`/api/mcp/servers/${server.id}`);
  assert.deepEqual(problem.repair, { kind: 'allow_folder', folder: join(home, 'Receipts') });
  await kitbag.put(`/api/mcp/servers/${server.id}`, { access: { folders: [problem.repair.folder] } });
  assert.equal(await read(), 'ok: planted');
});

test('a refusal that names no file is traced to the one that the call named', async () => {
  const [letter, open] = [plant(home, 'Old letters/may.txt'), plant(home, 'Open/june.txt')];
  const { server, call } = await use(kitbag, 'terse', prober({ args: [open] }));
  const repairAfter = async (fails, uri) => {
    await assert.rejects(call('attempt', { action: 'refuse', args: [fails, { uri }], fails: true }));
    return (await kitbag.get(`/api/mcp/servers/${server.id}`)).problem?.repair;
  };
  const allow = { kind: 'allow_folder', folder: join(home, 'Old letters') };
  assert.deepEqual(await repairAfter('Could not read it: Permission denied.', pathToFileURL(letter).href), allow);
  assert.deepEqual(await repairAfter('Error executing tool attempt', letter), allow);
  assert.equal(await repairAfter('That is no spreadsheet.', letter), undefined);
  assert.equal(await repairAfter('Permission denied', open), undefined);
});

test('Kitbag’s own files are never offered, and other failures are not blamed on the sandbox', async (t) => {
  const failure = async (name, code) => kitbag.testServer(await kitbag.addServer(name, startingWith(t, code)));
  const nosy = await failure('nosy', `fs.readFileSync(${quoted(join(kitbag.home, 'api-token'))})`);
  assert.deepEqual([nosy.code, nosy.repair], ['blocked_by_sandbox', undefined]);
  const locked = "const file = os.tmpdir() + '/locked'; fs.writeFileSync(file, '', { mode: 0 }); fs.readFileSync(file)";
  assert.equal((await failure('locked', locked)).code, 'exited');
});
