import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { assertFields, names, userServers } from '../api/setup.mjs';
import { connectOverBridge, toolNames } from '../support/clients.mjs';
import { assertProblem, MASK, startKitbag } from '../support/kitbag.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { SAMPLES } from './samples.mjs';
import { appFile, assertKeptSecret, sampleServers, succeed } from './setup.mjs';

const kitbag = await startKitbag({ after }, { env: { FROM_OUTSIDE: 'outside' } });
const { local, remote, valuesFor } = await sampleServers({ after });
const { command, args } = local.definition;

const importFrom = (app, form) => kitbag.post(`/api/apps/${app}/import`, form);
const outcomes = ({ servers }) => servers.map(({ outcome, kitbag_name }) => `${outcome} ${kitbag_name}`);
const serverNamed = async (name) => (await userServers(kitbag)).find((server) => server.name === name);

async function startOf(name) {
  assert.equal((await kitbag.testServer(await serverNamed(name))).ok, true);
  return local.starts().at(-1);
}

test('a preview shows no secret, stores nothing and starts nothing', async (t) => {
  const [key, password, repeated] = ['sk-Ab12Cd34Ef56Gh78', 'hunter2hunter2', 'plain-looking-words'];
  const words = ['--api-key', key, `postgres://me:${password}@127.0.0.1/db`, '--with', '${DB_TOKEN}'];
  appFile(t, kitbag, 'cursor', {
    mcpServers: { db: { command, args: [...args, ...words], env: { DB_TOKEN: repeated } } },
  });
  const starts = local.starts().length;
  const { code, output } = await kitbag.command('import', 'cursor');
  assert.notEqual(code, 0);
  assert.ok(output.includes(`--api-key ${MASK} postgres://me:${MASK}@127.0.0.1/db --with ${MASK}`), output);
  assert.deepEqual(outcomes(await succeed(kitbag, 'import', 'cursor', '--json')), ['new db']);
  assert.deepEqual(await userServers(kitbag), []);

  assert.deepEqual(outcomes(await succeed(kitbag, 'import', 'cursor', '--json', '--yes')), ['new db']);
  assert.equal(local.starts().length, starts);
  assertKeptSecret(kitbag, [key, password, repeated], output);
  assert.deepEqual((await startOf('db')).args.slice(-5), [...words.slice(0, -1), repeated]);
});

test('the same server is merged whatever its shape or name, and one with another key is kept apart', async (t) => {
  for (const app of ['claude-desktop', 'codex', 'goose']) appFile(t, kitbag, app, SAMPLES[app].text(valuesFor('home')));
  const notes = (label) => ({ command, args, env: valuesFor(label).env });
  appFile(t, kitbag, 'cursor', {
    mcpServers: { 'My Notes': notes('home'), notes: notes('work'), twin: notes('work') },
  });
  assert.deepEqual(outcomes(await importFrom('claude-desktop')), ['new notes', 'new wiki']);
  for (const app of ['codex', 'goose'])
    assert.deepEqual(outcomes(await importFrom(app)), ['merged notes', 'merged wiki']);

  for (const preview of [true, false]) {
    assert.deepEqual(outcomes(await importFrom('cursor', { preview })), [
      'merged notes',
      'new notes-cursor',
      'merged notes-cursor',
    ]);
  }
  const stored = kitbag.readConfig();
  await importFrom('cursor');
  assert.equal(kitbag.readConfig(), stored);
});

test('an odd entry is named with its reason, the rest are imported, and no bridge is', async (t) => {
  const context_servers = {
    extension: { settings: {} },
    bad: { command: 'x', env: { A: 'nul\0' } },
    'Zoë’s notes': { command, args, enabled: false, timeout: 9000 },
    kitbag: { command: 'other' },
    old: { command: '/opt/Kitbag/kitbag', args: ['bridge', '--bot', 'someone'] },
    unchosen: { command: 'unchosen' },
  };
  appFile(t, kitbag, 'zed', { context_servers });
  const { servers } = await importFrom('zed', { names: Object.keys(context_servers).slice(0, -1) });
  assert.deepEqual(
    servers.map(({ outcome }) => outcome),
    ['skipped', 'skipped', 'new', 'new'],
  );
  assert.match(servers[0].stays_because, /Only Zed knows/);
  assert.match(servers[1].stays_because, /NUL/);
  assert.deepEqual(names(await userServers(kitbag)), ['kitbag-zed', 'zoe-s-notes']);
  assertFields(await serverNamed('zoe-s-notes'), { title: 'Zoë’s notes', enabled: false, timeout_secs: 600 });
});

test('each app’s variables and working folder mean the same in Kitbag', async (t) => {
  const cwd = scratchFolder(t);
  const toml = `[mcp_servers.c]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\ncwd = "${cwd}"\n`;
  appFile(t, kitbag, 'codex', `${toml}env_vars = ["FROM_OUTSIDE", "NOT_SET"]\n`);
  appFile(t, kitbag, 'gemini', { mcpServers: { g: { command, args, env: { A: '$FROM_OUTSIDE', B: 'pa$SWORD' } } } });
  appFile(t, kitbag, 'opencode', {
    mcp: { o: { type: 'local', command: [command, ...args], environment: { A: '{env:FROM_OUTSIDE}' } } },
  });
  appFile(t, kitbag, 'vscode', {
    servers: { v: { command, args, env: { A: '${userHome}${/}a', B: '$FROM_OUTSIDE' } } },
  });
  for (const app of ['codex', 'gemini', 'opencode', 'vscode']) await importFrom(app);

  const codex = await startOf('c');
  assert.deepEqual([codex.cwd, codex.env.FROM_OUTSIDE], [cwd, 'outside']);
  assertFields((await startOf('g')).env, { A: 'outside', B: 'pa$SWORD' });
  assertFields((await startOf('o')).env, { A: 'outside' });
  assertFields((await startOf('v')).env, { A: `${kitbag.userHome}/a`, B: '$FROM_OUTSIDE' });
});

test('a server whose key is not in the file arrives switched off, and stays in the app until it is finished', async (t) => {
  appFile(t, kitbag, 'goose', 'extensions:\n  g:\n    type: stdio\n    cmd: g\n    env_keys: [G_KEY]\n');
  assertFields((await importFrom('goose')).servers[0], { enabled: false, needs: ['G_KEY'] });

  appFile(t, kitbag, 'vscode', { servers: { notes: { command, args, env: { NOTES_KEY: '${input:key}' } } } });
  await kitbag.post('/api/apps/vscode/link');
  const first = await importFrom('vscode', { take_out: true });
  assertFields(first.servers[0], { enabled: false, needs: ['NOTES_KEY'] });
  assert.deepEqual(first.app.own_servers, ['notes']);

  await kitbag.put(`/api/mcp/servers/${(await serverNamed('notes')).id}`, {
    env: { NOTES_KEY: 'typed-in' },
    enabled: true,
  });
  const second = await importFrom('vscode', { take_out: true });
  assert.deepEqual([outcomes(second), second.app.own_servers], [['merged notes'], []]);
});

test('a move gives the bot nothing that the app kept from it, and takes out only on request', async (t) => {
  const server = (name, fields) => ({ command, args: [...args, name], ...fields });
  const mcpServers = { most: server('a', { excludeTools: ['write'] }), few: server('b', { includeTools: ['echo'] }) };
  const file = appFile(t, kitbag, 'gemini', { mcpServers });
  assertProblem(await kitbag.request('POST', '/api/apps/gemini/import', { take_out: true }), 400);
  const { app } = await kitbag.post('/api/apps/gemini/link');
  const linked = file.read();
  await importFrom('gemini', { tick: true });
  assert.equal(file.read(), linked);
  const tools = await toolNames(await connectOverBridge(kitbag, { id: app.bot_id }, { scope: t }));
  assert.ok(tools.includes('mcp__most__echo') && !tools.some((name) => /__write|__few__/.test(name)), `${tools}`);

  assert.match(
    await succeed(kitbag, 'import', 'gemini', '--move', '--yes'),
    /only some of its tools[^]*Took 1 server out/,
  );
  assert.deepEqual(Object.keys(JSON.parse(file.read()).mcpServers), ['kitbag', 'few']);
});

test('Claude Code’s servers for one project are named, and left there', async (t) => {
  appFile(t, kitbag, 'claude-code', { projects: { '/projects/shop': { mcpServers: { db: { command: 'db' } } } } });
  const { app, servers } = await importFrom('claude-code');
  assert.deepEqual([app.own_servers, servers[0].outcome], [['db'], 'skipped']);
  assert.match(servers[0].stays_because, /\/projects\/shop/);
});

test('an export holds no secret, and pastes back in as fields to fill', async (t) => {
  appFile(t, kitbag, 'cursor');
  const secrets = ['sk-Flag12Cd34Ef56Gh', 'typed-by-hand-9', 'eu-west-77', 'url-Key-1234', 'Bearer head-Key-5678'];
  const notes = {
    command,
    args: [...args, '--api-key', secrets[0]],
    env: { NOTES_KEY: secrets[1], REGION: secrets[2] },
  };
  kitbag.writeConfig({ mcpServers: { notes } });
  await kitbag.addServer('wiki', { url: `${remote.url}?token=${secrets[3]}`, headers: { Authorization: secrets[4] } });
  const text = await succeed(kitbag, 'export');
  for (const secret of [...secrets, '${secret:']) assert.ok(!text.includes(secret), secret);
  const [first, second] = [await kitbag.post('/api/mcp/export'), await kitbag.post('/api/mcp/export')];
  assert.notEqual(first.file, second.file);
  assert.equal(readFileSync(first.file, 'utf8'), text);

  const { servers: drafts } = await kitbag.post('/api/mcp/parse', { text });
  assert.deepEqual(names(drafts), ['notes', 'wiki']);
  const kinds = drafts.flatMap(({ inputs }) => inputs.map(({ kind }) => kind));
  assert.deepEqual(kinds, ['secret', 'secret', 'text', 'secret', 'secret']);
  const answers = [...secrets];
  for (const draft of drafts) {
    const inputs = draft.inputs.map((input) => ({ ...input, value: answers.shift() }));
    await kitbag.connectServer(`${draft.name}-again`, { ...draft, name: `${draft.name}-again`, inputs });
  }
  const start = local.starts().at(-1);
  assert.deepEqual([start.args.at(-1), start.env.NOTES_KEY, start.env.REGION], secrets.slice(0, 3));
  const { url, headers } = remote.requests.at(-1);
  assert.deepEqual([url, headers.authorization], [`/mcp?token=${secrets[3]}`, secrets[4]]);
});

test('a server that Gemini CLI switches off in any of its three ways arrives switched off', async (t) => {
  const all = ['on', 'Excluded', 'unlisted', 'disabled'];
  const mcpServers = Object.fromEntries(all.map((name) => [name, { command, args: [...args, name] }]));
  const mcp = { allowed: ['ON', 'excluded', 'disabled'], excluded: ['excluded'] };
  const file = appFile(t, kitbag, 'gemini', { mcp, mcpServers });
  writeFileSync(join(dirname(file.path), 'mcp-server-enablement.json'), '{"disabled": {"enabled": false}}');
  const { servers } = await importFrom('gemini');
  assert.deepEqual(
    servers.map(({ enabled }) => enabled),
    [true, false, false, false],
  );

  const refusal = await kitbag.request('POST', '/api/apps/gemini/link');
  assertProblem(refusal, 400, 'app_file_unchangeable');
  assert.match(refusal.body.hints[0], /mcp\.allowed/);
  file.write({ mcp: { allowed: ['kitbag'] } });
  assert.equal((await kitbag.post('/api/apps/gemini/link')).app.state, 'linked');
});

test('an export pastes back with its settings, and widens no sandbox unless the person says so', async (t) => {
  appFile(t, kitbag, 'cursor');
  const [cwd, folder] = [scratchFolder(t), scratchFolder(t)];
  const settings = { description: 'My notes', timeout_secs: 20, shared: true };
  const access = { folders: [folder], network: false, full: true };
  await kitbag.addServer('notes', { command, args, ...settings, cwd, access });
  const text = await succeed(kitbag, 'export');
  const narrow = { ...settings, cwd: null, access: { folders: [], network: false, full: false } };

  const [draft] = (await kitbag.post('/api/mcp/parse', { text })).servers;
  assert.deepEqual(draft.asks_for, { cwd, folders: [folder], full: true });
  assertFields(await kitbag.addServer('posted', { ...draft, name: 'posted' }), narrow);
  assert.match(await succeed(kitbag, 'add', text, '--name', 'unasked', '--yes'), /full access .* --allow-asked/);
  assertFields(await serverNamed('unasked'), narrow);
  await succeed(kitbag, 'add', text, '--name', 'allowed', '--allow-asked');
  assertFields(await serverNamed('allowed'), { ...settings, cwd, access });
});

test('nothing is merged into a server that is waiting to be deleted', async (t) => {
  appFile(t, kitbag, 'cursor', { mcpServers: { notes: { command, args } } });
  await importFrom('cursor');
  await kitbag.post('/api/deletions', { from: 'servers', id: (await serverNamed('notes')).id });
  assert.deepEqual(outcomes(await importFrom('cursor')), ['new notes']);
  await kitbag.restart();
  assert.deepEqual(names(await userServers(kitbag)), ['notes']);
});
