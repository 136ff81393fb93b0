// Trouble with the disk, the port or another Kitbag is said plainly, and destroys nothing.
// A locked keychain is in tests/api/keychain.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { WRITE, names, setUp, userServers } from '../api/setup.mjs';
import { defer } from '../support/cleanup.mjs';
import { httpFixture } from '../support/fixture.mjs';
import { serveOnLoopback } from '../support/http.mjs';
import { assertProblem, prepareKitbag, startKitbag } from '../support/kitbag.mjs';
import { KITBAG } from '../support/paths.mjs';
import { Program, run } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';
import { askDatabase, rawCall } from './setup.mjs';

const STORED = ['mcp.json', 'kitbag.db', 'activity.db', 'key', 'api-token'];

test('on a full disk a change is refused, a risky call is not sent, and all works once there is room', async (t) => {
  const { kitbag, fixture, server, bot } = await setUp(t, { mode: 'never_ask' });
  await kitbag.stop();
  // A limit on the size of its files fails each write as a full disk would, and needs no root.
  const args = ['-c', `trap '' XFSZ; exec "$0" serve --port 0`, KITBAG];
  const { pid } = new Program(t, '/bin/sh', args, { env: kitbag.env });
  await kitbag.attach();
  await rawCall(kitbag, bot, WRITE);
  const setRoom = (bytes) => execFileSync('prlimit', ['--pid', `${pid}`, `--fsize=${bytes}:`]);
  const config = kitbag.readConfig();

  setRoom(0);
  const changes = [
    ['POST', '/api/mcp/servers', { name: 'more', command: 'run', env: { API_KEY: 'secret' } }],
    ['PUT', `/api/mcp/servers/${server.id}`, { title: 'Retitled' }],
    ['DELETE', `/api/mcp/servers/${server.id}`],
    ['POST', '/api/bots', { name: 'more' }],
  ];
  for (const change of changes) assertProblem(await kitbag.request(...change), 500, 'storage');
  assert.match((await rawCall(kitbag, bot, WRITE)).result.content[0].text, /disk has room/);
  assert.deepEqual([kitbag.readConfig(), fixture.calls().length], [config, 1]);

  setRoom('unlimited');
  assert.equal((await rawCall(kitbag, bot, WRITE, { text: 'back' })).result.content[0].text, 'back');
  assert.deepEqual([names(await userServers(kitbag)), names(await kitbag.get('/api/bots'))], [['notes'], ['writer']]);
  assert.deepEqual(
    (await kitbag.recordedCalls(3)).map(({ status }) => status),
    ['ok', 'error', 'ok'],
  );
});

/** A Kitbag that has stored a secret, a bot and a call, and has stopped. */
async function stoppedWithData(t) {
  const kitbag = await startKitbag(t, { keychain: 'none' });
  const fixture = await httpFixture(t);
  const server = await kitbag.connectServer('notes', { ...fixture.definition, headers: { 'X-Key': 'kept-5Rb8nW2qT' } });
  const bot = await kitbag.addBot('writer', { servers: [server], approval_mode: 'never_ask' });
  await rawCall(kitbag, bot, WRITE);
  await kitbag.stop();

  async function assertWhole() {
    await kitbag.start();
    assert.equal((await rawCall(kitbag, bot, WRITE, { text: 'back' })).result.content[0].text, 'back');
    assert.equal(fixture.requests.at(-1).headers['x-key'], 'kept-5Rb8nW2qT');
    await kitbag.recordedCalls(2);
  }
  return { kitbag, server, assertWhole };
}

/** Asserts that `kitbag serve`, as `start` runs it, stops with these words and changes no stored file. */
async function assertRefusesToStart(kitbag, words, start = () => kitbag.command('serve', '--port', '0')) {
  const stored = () => STORED.map((name) => readFileSync(join(kitbag.home, name), 'base64'));
  const before = stored();
  const { code, stderr } = await start();
  assert.notEqual(code, 0);
  assert.match(stderr, words);
  assert.match(stderr, /hint: /);
  assert.deepEqual(
    STORED.filter((_, index) => stored()[index] !== before[index]),
    [],
  );
}

test('on a full disk a start is refused', async (t) => {
  const { kitbag, assertWhole } = await stoppedWithData(t);
  const args = ['-c', `trap '' XFSZ; ulimit -f 0; exec "$0" serve --port 0`, KITBAG];
  await assertRefusesToStart(kitbag, /disk has room/, () => run(t, '/bin/sh', args, { env: kitbag.env }));
  await assertWhole();
});

test('in a read-only home a start is refused, and so is a change once it has started', async (t) => {
  const { kitbag, server, assertWhole } = await stoppedWithData(t);
  const allowWriting = (sign) => execFileSync('chmod', ['-R', `u${sign}w`, kitbag.home]);
  defer(t, () => allowWriting('+'));
  // Root writes anywhere, unless it gives that up.
  const humbled = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-all'] : [];
  const [command, ...args] = [...humbled, KITBAG, 'serve', '--port', '0'];

  allowWriting('-');
  await assertRefusesToStart(kitbag, /Permission denied[^]*yours to change/, () =>
    run(t, command, args, { env: kitbag.env }),
  );

  allowWriting('+');
  const running = new Program(t, command, args, { env: kitbag.env });
  await kitbag.attach();
  allowWriting('-');
  assertProblem(await kitbag.request('DELETE', `/api/mcp/servers/${server.id}`), 500, 'storage');
  const newKey = { headers: { 'X-Key': 'never-saved-7Yd3' } };
  assertProblem(await kitbag.request('PUT', `/api/mcp/servers/${server.id}`, newKey), 500, 'storage');
  await running.stop();
  allowWriting('+');
  await assertWhole();
});

test('a taken port stops the start', async (t) => {
  const { kitbag, assertWhole } = await stoppedWithData(t);
  const { port } = new URL(await serveOnLoopback(t, (_, response) => response.end()));
  await assertRefusesToStart(kitbag, new RegExp(`using port ${port}`), () => kitbag.command('serve', '--port', port));
  await assertWhole();
});

test('of several starts at once in a new home, one stays and the others say why they do not', async (t) => {
  const kitbag = await prepareKitbag(t, { keychain: 'no-bus' });
  const starts = Array.from({ length: 4 }, () => new Program(t, KITBAG, ['serve', '--port', '0'], { env: kitbag.env }));
  const said = await Promise.all(starts.map(async (start) => (await start.printed(/listening|already running/))[0]));
  assert.deepEqual(said.sort(), [...Array(3).fill('already running'), 'listening']);
  await until('the others to exit', () => starts.filter(({ exit }) => exit?.code > 0).length === 3);
  await kitbag.attach();
  await kitbag.addBot('first');
});

const PAGE = 4096;
const DAMAGE = {
  'is not a database': (whole) => Buffer.alloc(whole.length, 'damage'),
  'has lost its list of tables': (whole) => Buffer.from(whole).fill('damage', 100, PAGE),
  'is cut short': (whole) => whole.subarray(0, 3 * PAGE),
};

test('a damaged database stops the start, and is left as it is', async (t) => {
  const { kitbag, assertWhole } = await stoppedWithData(t);
  for (const name of ['kitbag.db', 'activity.db']) {
    const file = join(kitbag.home, name);
    const whole = readFileSync(file);
    for (const [what, damage] of Object.entries(DAMAGE)) {
      writeFileSync(file, damage(whole));
      await t.test(`${name} ${what}`, () => assertRefusesToStart(kitbag, new RegExp(`${name} is damaged`)));
    }
    writeFileSync(file, whole);
  }
  await assertWhole();
});

test('damage that shows only when a table is read is called damage too', async (t) => {
  const { kitbag } = await stoppedWithData(t);
  const file = join(kitbag.home, 'kitbag.db');
  const page = Number(askDatabase(file, `SELECT rootpage FROM sqlite_master WHERE name = 'secrets'`));
  writeFileSync(file, readFileSync(file).fill('damage', (page - 1) * PAGE, page * PAGE));
  await kitbag.start();
  assert.equal((await kitbag.get('/api/status')).keychain.problem.code, 'damaged');
  const withSecret = { name: 'other', command: 'run', env: { API_KEY: 'another-one-7Yd3' } };
  assertProblem(await kitbag.request('POST', '/api/mcp/servers', withSecret), 500, 'damaged');
});

test('a database that was moved away finds its key unchanged when it is put back', async (t) => {
  const { kitbag, assertWhole } = await stoppedWithData(t);
  const [file, aside] = [join(kitbag.home, 'kitbag.db'), join(kitbag.userHome, 'aside.db')];
  renameSync(file, aside);
  await kitbag.start();
  await kitbag.addServer('other', { command: 'run', env: { API_KEY: 'another-one-7Yd3' } });
  await kitbag.session.startKeychain();
  await kitbag.restart();
  await kitbag.addServer('third', { command: 'run', env: { API_KEY: 'a-third-one-4Kp9' } });
  await kitbag.stop();
  renameSync(aside, file);
  await assertWhole();
});
