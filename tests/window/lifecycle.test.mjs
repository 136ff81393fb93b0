// Opening, closing, and sharing a home with another Kitbag.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ECHO, WRITE, startCall } from '../api/setup.mjs';
import { callForText, connectOverBridge, connectOverHttp } from '../support/clients.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { KITBAG, KITBAG_DESKTOP, PYTHON } from '../support/paths.mjs';
import { isAlive, run } from '../support/processes.mjs';
import { scratchUser } from '../support/scratch.mjs';
import { until } from '../support/wait.mjs';
import { prepareDesktop } from './desktop.mjs';
import { startNotifications } from './panel.mjs';
import { EXITED_CLEANLY, PASTE_BOX, addBotWithServer, openCard, quit } from './steps.mjs';

const WAYS_OUT = {
  '`kitbag quit`': (kitbag) => kitbag.command('quit'),
  SIGTERM: (_, program) => program.child.kill('SIGTERM'),
  'Ctrl-C': (_, program) => program.child.kill('SIGINT'),
};

for (const [way, leave] of Object.entries(WAYS_OUT)) {
  test(`${way} stops even a stubborn server, and leaves no process`, async (t) => {
    const { kitbag, desktop } = await prepareDesktop(t);
    const before = new Set(desktop.processes().map(({ pid }) => pid));
    const program = desktop.launch();
    await desktop.windowOf(program);
    await kitbag.attach();
    const fixture = stdioFixture(t, { stubborn: true });
    const client = await connectOverHttp(kitbag, await addBotWithServer(kitbag, { fixture }));
    assert.equal(await callForText(client, ECHO, { text: 'hello' }), 'hello');

    await leave(kitbag, program);
    assert.deepEqual(await program.exited(), EXITED_CLEANLY);
    const [{ pid, childPid }] = fixture.starts();
    assert.deepEqual([pid, childPid].map(isAlive), [false, false]);
    assert.equal(existsSync(join(kitbag.home, 'port')), false);
    await until('the web view to end', () => desktop.processes().every(({ pid }) => before.has(pid)));
  });
}

test('a launch while the last one is still stopping its servers gets a working window', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  const first = desktop.launch();
  await kitbag.attach();
  const bot = await addBotWithServer(kitbag, { fixture: stdioFixture(t, { stubborn: true }) });
  await callForText(await connectOverHttp(kitbag, bot), ECHO);

  await desktop.windowOf(first);
  first.child.kill('SIGTERM');
  await until('the window to close', async () => (await desktop.windowsOf(first)).length === 0);
  const { page } = await desktop.open();
  await page.shows(/notes/);
});

test('the window shows a Kitbag that a bridge started, and leaves it running when it is ended', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  await kitbag.start();
  const bot = await addBotWithServer(kitbag);
  await kitbag.stop();
  // Without them, the card would open the app itself.
  await startNotifications(kitbag);
  const client = await connectOverBridge(kitbag, bot);
  const write = startCall(client, WRITE, { text: 'approved' });

  const app = await desktop.open();
  await openCard(app);
  await app.page.click('button', 'Allow once');
  assert.ok(!(await write).isError);

  const owner = () => desktop.processes().find(({ argv }) => argv[1] === 'serve').pid;
  const before = owner();
  assert.deepEqual(await app.program.stop(), EXITED_CLEANLY);
  assert.equal(await callForText(client, ECHO, { text: 'still here' }), 'still here');
  assert.equal(owner(), before);
});

test('Quit in the window also quits a Kitbag in another process', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  await kitbag.start();
  const app = await desktop.open();
  await quit(app);
  assert.deepEqual([await app.program.exited(), await kitbag.program.exited()], [EXITED_CLEANLY, EXITED_CLEANLY]);
});

test('the window takes over from an owner that crashes, and keeps what was typed', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  await kitbag.start();
  const { page } = await desktop.open();
  await page.type(PASTE_BOX, 'uvx half-typed');
  // By now the page has all its scripts. One that is cut off would have it start afresh.
  await page.shows(/Runs on this computer/);

  await kitbag.kill();
  await kitbag.attach();
  await kitbag.addServer('added-later', stdioFixture(t).definition);
  await page.shows(/added-later/);
  assert.equal(await page.evaluate(() => document.querySelector('textarea').value), 'uvx half-typed');
});

test('the window follows Kitbag to a new address', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  await kitbag.start();
  const bot = await addBotWithServer(kitbag);
  const program = desktop.launch();
  await desktop.windowOf(program);

  // Paused, it cannot take over before the next owner has started.
  program.child.kill('SIGSTOP');
  await kitbag.restart();
  program.child.kill('SIGCONT');
  startCall(await connectOverHttp(kitbag, bot), WRITE);
  await desktop.windowOf(program, '(1) Kitbag');
});

test('a second launch raises the first window, and another home gets its own', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  await kitbag.start();
  const first = desktop.launch();
  const window = await desktop.windowOf(first);
  await desktop.minimize(window);
  assert.deepEqual(await desktop.windowsOf(first), []);

  const sameHome = join(kitbag.userHome, 'shortcut');
  symlinkSync(kitbag.home, sameHome);
  assert.deepEqual(await desktop.launch({ KITBAG_HOME: sameHome }).exited(), EXITED_CLEANLY);
  await until('the first window to be raised', async () => (await desktop.activeWindow()) === window);

  const other = desktop.launch({ KITBAG_HOME: join(kitbag.userHome, 'other-home') });
  const otherWindow = await desktop.windowOf(other);
  await until('the other window to be raised', async () => (await desktop.activeWindow()) === otherWindow);
  assert.deepEqual(await desktop.launch().exited(), EXITED_CLEANLY);
  await until('the first window to be raised again', async () => (await desktop.activeWindow()) === window);
});

test('data from a newer Kitbag is explained in the window, and left alone', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  await kitbag.start();
  await kitbag.stop();
  const database = join(kitbag.home, 'kitbag.db');
  const bump = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("PRAGMA user_version = 999")';
  assert.equal((await run(t, PYTHON, ['-c', bump, database])).code, 0);
  const stored = readFileSync(database);

  const { page, program, window } = await desktop.open();
  await page.shows(/Kitbag could not start[^]*written by a newer Kitbag[^]*Update Kitbag/);
  await desktop.close(window);
  await program.exited();
  assert.deepEqual(readFileSync(database), stored);
});

test('a damaged database is explained as text, and Try again starts Kitbag once it is mended', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  kitbag.home = join(kitbag.userHome, '<i>"home');
  const database = join(kitbag.home, 'kitbag.db');
  mkdirSync(kitbag.home);
  writeFileSync(database, 'This is not a database. '.repeat(100));

  const { page, program, window } = await desktop.open({ KITBAG_HOME: kitbag.home });
  await page.shows(/Kitbag could not start[^]*<i>"home\/kitbag\.db/);

  rmSync(database);
  await desktop.press(window, 'Tab', 'Return');
  await kitbag.attach();
  await until('a new window', async () => (await desktop.windowOf(program)) !== window);
});

test('a home that cannot be written is explained in the window', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  // Permissions would not stop a test that runs as root.
  writeFileSync(kitbag.home, '');
  const { page } = await desktop.open();
  await page.shows(/Kitbag could not create .*kitbag-home[^]*yours to change/);
});

test('with no display, the app says how to run without one', async (t) => {
  const { code, stderr } = await run(t, KITBAG_DESKTOP, [], { env: scratchUser(t).env });
  assert.equal(code, 1);
  assert.match(stderr, /no display.*kitbag serve/);
});

test('only the desktop app links a web view', async (t) => {
  const libraries = async (program) => (await run(t, 'ldd', [program])).stdout;
  assert.match(await libraries(KITBAG_DESKTOP), /libwebkit/);
  assert.doesNotMatch(await libraries(KITBAG), /webkit|gtk|dbus/);
});
