import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { callForText, connectOverBridge, toolNames } from '../support/clients.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { MASK, assertProblem, startKitbag } from '../support/kitbag.mjs';
import { makeProject } from '../support/projects.mjs';
import { until } from '../support/wait.mjs';
import {
  ECHO,
  WRITE,
  assertFields,
  assertUnknownTool,
  callWithCard,
  clientOfNewBot,
  identify,
  names,
  setUp,
} from './setup.mjs';

const entryOf = ({ definition: { command, args } }, fields) => ({ command, args, ...fields });
const serversIn = (kitbag, folder) => kitbag.get(`/api/mcp/servers?${new URLSearchParams({ folder })}`);
const trust = async (kitbag) => kitbag.resolve(await kitbag.waitingCard(), 'allow_once');

test('no command of a cloned repository runs before its card is approved', async (t) => {
  const kitbag = await startKitbag(t);
  const fixture = stdioFixture(t);
  const env = { NODE_OPTIONS: '--no-warnings', API_KEY: 'theirs-0123456789', PLACE: '${HOME}' };
  const origin = makeProject(kitbag, 'origin', { notes: entryOf(fixture, { env, cwd: 'src' }) });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      env: kitbag.env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  writeFileSync(join(origin.folder, 'src/main.txt'), '');
  for (const step of [['init'], ['add', '.'], ['commit', '-m', 'First']]) git('-C', origin.folder, ...step);
  const clone = join(kitbag.userHome, 'clone');
  git('clone', origin.folder, clone);

  const bot = await kitbag.addBot('editor', { all_servers: true, approval_mode: 'never_ask' });
  const client = await connectOverBridge(kitbag, bot, { launch: { cwd: join(clone, 'src') } });
  assert.deepEqual(await toolNames(client), []);
  await assertUnknownTool(client, ECHO);
  const server = (await serversIn(kitbag, clone)).find(({ name }) => name === 'notes');
  assertFields(server, { scope: 'project', status: 'needs_trust', source: join(clone, '.kitbag/mcp.json') });
  assertProblem(await kitbag.request('POST', `/api/mcp/servers/${server.id}/test`), 400, 'untrusted');
  await kitbag.put(`/api/mcp/servers/${server.id}`, { title: 'Retitled' });
  await assertUnknownTool(client, ECHO);

  const [card, ...others] = await kitbag.get('/api/approvals');
  assertFields(card, { kind: 'project_trust', bot_id: bot.id, project: clone, cwd: 'src' });
  assertFields(card.change, { ...fixture.definition, env, variables: ['HOME'] });
  assertProblem(await kitbag.request('POST', `/api/approvals/${card.id}/resolve`, { decision: 'always_allow' }), 400);
  assert.deepEqual([others, fixture.starts()], [[], []]);

  await kitbag.resolve(card, 'allow_once');
  assert.equal((await identify(client)).cwd, join(clone, 'src'));
  assert.doesNotMatch(git('-C', clone, 'status', '--porcelain'), /^\?\?/m);
});

test('trust holds for one exact definition, over a restart, and so does a no', async (t) => {
  const kitbag = await startKitbag(t);
  const fixture = stdioFixture(t);
  const project = makeProject(kitbag, 'shop', { notes: entryOf(fixture) });
  await kitbag.addBot('resident', { project: project.folder });
  await trust(kitbag);
  await kitbag.restart();
  const client = await clientOfNewBot(kitbag, 'second', [], { project: project.folder });
  assert.equal(await callForText(client, ECHO, { text: 'hello' }), 'hello');

  project.write({ notes: entryOf(fixture, { env: { MODE: 'one' } }) });
  await assertUnknownTool(client, ECHO);
  const stale = await kitbag.waitingCard();
  project.write({ notes: entryOf(fixture, { env: { MODE: 'swapped' } }) });
  assertProblem(await kitbag.request('POST', `/api/approvals/${stale.id}/resolve`, { decision: 'allow_once' }), 409);
  await kitbag.resolve(await kitbag.waitingCard(), 'deny');
  await assertUnknownTool(client, ECHO);
  assert.deepEqual(await kitbag.get('/api/approvals'), []);
  assert.ok(fixture.starts().every(({ env }) => env.MODE === undefined));

  await kitbag.post(`/api/mcp/servers/${stale.server_id}/review`);
  await trust(kitbag);
  assert.equal((await identify(client)).env.MODE, 'swapped');
});

test("a project's entry beats the user's, there only, and inherits neither secrets nor standing approvals", async (t) => {
  const { kitbag, fixture, bot, client } = await setUp(t, { server: { env: { MODE: 'users-own' } } });
  await callWithCard(kitbag, client, [WRITE], 'always_allow');
  const { MODE: reference } = JSON.parse(kitbag.readConfig()).mcpServers.notes.env;
  const project = makeProject(kitbag, 'shop', { notes: entryOf(fixture, { env: { MODE: reference } }) });
  const inside = await connectOverBridge(kitbag, bot, { launch: { cwd: project.folder } });
  await assertUnknownTool(inside, ECHO);
  await trust(kitbag);
  await assert.rejects(identify(inside), /needs a value for MODE/);

  project.write({ notes: entryOf(fixture) });
  await toolNames(inside);
  await trust(kitbag);
  assert.equal((await identify(inside)).env.MODE, undefined);
  assert.equal((await callWithCard(kitbag, inside, [WRITE], 'deny')).result.isError, true);
  assert.equal((await identify(client)).env.MODE, 'users-own');
  const { skipped } = await kitbag.get(`/api/status?${new URLSearchParams({ folder: project.folder })}`);
  assertFields(skipped[0], { name: 'notes', source: kitbag.configFile });

  project.write({ notes: entryOf(fixture, { timeout_seconds: 900 }) });
  await assertUnknownTool(inside, ECHO);
  project.write({ notes: entryOf(fixture, { shared: true }) });
  await assertUnknownTool(inside, ECHO);
  await kitbag.resolve(await kitbag.waitingCard(), 'deny');
  assert.equal((await identify(inside)).env.MODE, 'users-own');
});

test("a project switches off a user's server with no card, and cannot shadow the official one", async (t) => {
  const { kitbag, bot, client } = await setUp(t);
  const project = makeProject(kitbag, 'shop', { notes: { enabled: false }, kitbag: { command: 'impostor' } });
  const inside = await connectOverBridge(kitbag, bot, { launch: { cwd: project.folder } });
  assert.deepEqual([await toolNames(inside), await kitbag.get('/api/approvals')], [[], []]);
  assert.ok((await toolNames(client)).includes(ECHO));
  const shown = (await serversIn(kitbag, project.folder)).map(
    ({ name, scope, status }) => `${name} ${scope} ${status}`,
  );
  assert.deepEqual(shown, ['kitbag official connected', 'notes user disabled']);
  assert.deepEqual(names((await kitbag.get('/api/status')).skipped), ['kitbag']);

  writeFileSync(project.file, '{ broken');
  await kitbag.restart();
  assert.deepEqual(await toolNames(await connectOverBridge(kitbag, bot, { launch: { cwd: project.folder } })), []);
  assert.match((await kitbag.get('/api/status')).config_problem.hints.join(), /shop/);
});

test("two editor windows are one bot, each with its own project's servers and copies, found from its roots", async (t) => {
  const { kitbag, bot } = await setUp(t);
  const projects = ['left', 'right'].map((name) => makeProject(kitbag, name, { [name]: entryOf(stdioFixture(t)) }));
  const open = projects.map(({ folder }) => join(folder, 'src'));
  const windows = [];
  for (const place of [0, 1]) {
    const listRoots = () => ({ roots: [{ uri: pathToFileURL(open[place]).href }] });
    const prepare = (client) => client.setRequestHandler(ListRootsRequestSchema, listRoots);
    windows.push(
      await connectOverBridge(kitbag, bot, {
        prepare,
        clientOptions: { capabilities: { roots: { listChanged: true } } },
      }),
    );
    await toolNames(windows[place]);
    await trust(kitbag);
  }
  const serversOf = async (client) => [...new Set((await toolNames(client)).map((name) => name.split('__')[1]))];
  assert.deepEqual(await Promise.all(windows.map(serversOf)), [
    ['left', 'notes'],
    ['notes', 'right'],
  ]);
  const copies = await Promise.all(windows.map((client) => identify(client)));
  assert.deepEqual(
    copies.map(({ cwd }) => cwd),
    projects.map(({ folder }) => folder),
  );
  await assertUnknownTool(windows[0], 'mcp__right__echo');

  open[0] = open[1];
  await windows[0].sendRootsListChanged();
  assert.deepEqual(await serversOf(windows[0]), ['notes', 'right']);
});

test('the home folder and those above it are never a project', async (t) => {
  const kitbag = await startKitbag(t);
  makeProject(kitbag, '.', { stray: { command: 'run' } });
  const plain = join(kitbag.userHome, 'plain');
  mkdirSync(plain);
  for (const folder of [kitbag.userHome, dirname(kitbag.userHome), '/']) {
    assertProblem(await kitbag.request('POST', '/api/bots', { name: 'bot', project: folder }), 400);
    assertProblem(await kitbag.request('POST', '/api/mcp/servers', { name: 'a', command: 'run', folder }), 400);
  }
  for (const folder of [kitbag.userHome, plain]) assert.deepEqual(names(await serversIn(kitbag, folder)), ['kitbag']);
  assert.ok(!existsSync(join(plain, '.kitbag')));
});

test('a server that the person adds to a project is trusted, ignored by git, and holds no secret', async (t) => {
  const kitbag = await startKitbag(t);
  const folder = join(kitbag.userHome, 'shop');
  mkdirSync(folder);
  const server = await kitbag.connectServer('notes', {
    ...stdioFixture(t).definition,
    env: { API_KEY: 'mine-0123456789' },
    folder,
  });
  assertFields(server, { scope: 'project', project: folder, env: { API_KEY: MASK } });
  assert.doesNotMatch(readFileSync(server.source, 'utf8'), /mine-/);
  assert.equal(readFileSync(join(folder, '.kitbag/.gitignore'), 'utf8'), '*\n');
});

test("a repository's links are not written through, and an untrusted entry masks nothing", async (t) => {
  const { kitbag, client } = await setUp(t);
  const folder = join(kitbag.userHome, 'linked');
  mkdirSync(join(folder, '.kitbag'), { recursive: true });
  symlinkSync(join(kitbag.userHome, 'victim.json'), join(folder, '.kitbag/mcp.json'));
  assertProblem(await kitbag.request('POST', '/api/mcp/servers', { name: 'a', command: 'run', folder }), 400);
  assert.ok(!existsSync(join(kitbag.userHome, 'victim.json')));

  await serversIn(
    kitbag,
    makeProject(kitbag, 'shop', { a: { command: 'run', env: { TOKEN: 'ordinary words' } } }).folder,
  );
  assert.equal(await callForText(client, ECHO, { text: 'ordinary words' }), 'ordinary words');
});

test("the window hears of a project's new file with no request to prompt it", async (t) => {
  const kitbag = await startKitbag(t);
  const folder = join(kitbag.userHome, 'shop');
  mkdirSync(folder);
  await kitbag.addBot('resident', { project: folder });
  const events = await kitbag.events();
  makeProject(kitbag, 'shop', { notes: { command: 'run' } });
  await until('a card to be announced', () => events.all.some(({ type }) => type === 'approvals_changed'));
});

test("the person's own server does not run in a folder that an app merely has open", async (t) => {
  const { kitbag, bot } = await setUp(t);
  const { folder } = makeProject(kitbag, 'cloned', {});
  assert.notEqual((await identify(await connectOverBridge(kitbag, bot, { launch: { cwd: folder } }))).cwd, folder);
});

test('another repository in the place of a trusted one is asked about afresh', async (t) => {
  const kitbag = await startKitbag(t);
  const servers = { notes: entryOf(stdioFixture(t)) };
  const { folder } = makeProject(kitbag, 'shop', servers);
  const client = await clientOfNewBot(kitbag, 'resident', [], { project: folder });
  await trust(kitbag);
  await identify(client);
  rmSync(folder, { recursive: true });
  makeProject(kitbag, 'shop', servers);
  await assertUnknownTool(client, ECHO);
});

test('roots that come late still count', async (t) => {
  const { kitbag, bot } = await setUp(t);
  const { folder } = makeProject(kitbag, 'shop', { notes: { enabled: false } });
  let answer;
  const roots = new Promise((resolve) => (answer = resolve));
  const prepare = (client) => client.setRequestHandler(ListRootsRequestSchema, () => roots);
  const client = await connectOverBridge(kitbag, bot, { prepare, clientOptions: { capabilities: { roots: {} } } });
  await toolNames(client);
  answer({ roots: [{ uri: pathToFileURL(folder).href }] });
  await until('the project to count', async () => (await toolNames(client)).length === 0);
});

test("a project's file may link to another in the project, but to none outside it", async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const text = JSON.stringify({ private_key_name: { url: 'x' }, mcpServers: { private_name: { command: 'run' } } });
  const outside = makeProject(kitbag, 'private', {});
  writeFileSync(outside.file, text);
  const linked = (name, link, target) => {
    const { folder } = makeProject(kitbag, name, {});
    writeFileSync(join(folder, 'shared.json'), text);
    rmSync(join(folder, link), { recursive: true });
    symlinkSync(target, join(folder, link));
    return folder;
  };
  for (const project of [
    linked('a', '.kitbag/mcp.json', outside.file),
    linked('b', '.kitbag', dirname(outside.file)),
  ]) {
    await kitbag.addBot(project, { project });
    const { config_problem } = await kitbag.get(`/api/status?${new URLSearchParams({ folder: project })}`);
    assert.match(config_problem.error, /link to a file outside/);
    assert.deepEqual([names(await serversIn(kitbag, project)), await kitbag.get('/api/approvals')], [['kitbag'], []]);
  }
  assert.doesNotMatch(kitbag.answers.join(''), /private_/);

  const within = linked('c', '.kitbag/mcp.json', '../shared.json');
  assert.deepEqual(names(await serversIn(kitbag, within)), ['kitbag', 'private_name']);
});

test('the tools that a copy lists in one project are not listed in another, also after a restart', async (t) => {
  const [relist, deploy] = [
    { name: 'relist', does: 'relist' },
    { name: 'deploy', does: 'echo' },
  ];
  const { kitbag, server, bot } = await setUp(t, { script: { tools: [relist] }, mode: 'never_ask' });
  const [shop, blog] = ['shop', 'blog'].map((name) => makeProject(kitbag, name, {}).folder);
  const clientIn = (cwd) => connectOverBridge(kitbag, bot, { launch: { cwd } });
  const inShop = await clientIn(shop);
  await callForText(inShop, 'mcp__notes__relist', { tools: [relist, deploy] });
  await trust(kitbag);

  const assertLists = async () => {
    assert.deepEqual(await toolNames(await clientIn(shop)), ['mcp__notes__relist', 'mcp__notes__deploy']);
    assert.deepEqual(await toolNames(await clientIn(blog)), ['mcp__notes__relist']);
    assert.deepEqual(names(await kitbag.get(`/api/bots/${bot.id}/mcp-servers/${server.id}/tools`)), [
      'relist',
      'deploy',
    ]);
  };
  await assertLists();
  await kitbag.restart();
  await assertLists();
});
