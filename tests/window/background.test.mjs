// Kitbag with its window closed: the tray, the ways back in, and starting at login.
import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ECHO, WRITE, startCall } from '../api/setup.mjs';
import { callForText, connectOverHttp } from '../support/clients.mjs';
import { assertProblem, startKitbag } from '../support/kitbag.mjs';
import { Program } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';
import { prepareDesktop } from './desktop.mjs';
import { startNotifications, startTray } from './panel.mjs';
import { EXITED_CLEANLY, addBotWithServer } from './steps.mjs';

const BACKGROUND = ['--background'];

/** How often the threads of a process have gone to sleep, and so have been woken. */
function wakeUps({ pid }) {
  const count = (thread) => {
    try {
      return Number(readFileSync(`/proc/${pid}/task/${thread}/status`, 'utf8').match(/^voluntary_\w+:\s+(\d+)/m)[1]);
    } catch {
      return 0; // It has ended.
    }
  };
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + count(thread), 0);
}

test('with no tray and no D-Bus, closing the window ends the web view, and a launch brings it back', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'no-bus' });
  const program = desktop.launch();
  const window = await desktop.windowOf(program);
  await kitbag.attach();
  const client = await connectOverHttp(kitbag, await addBotWithServer(kitbag));
  await desktop.resize(window, '900x640');
  await until('the web view to start', () => desktop.webViewProcesses().length === 2);

  await desktop.closeWindowOf(program);
  await until('the web view to end', () => desktop.webViewProcesses().length === 0);
  assert.equal(await callForText(client, ECHO, { text: 'still here' }), 'still here');

  assert.deepEqual(await desktop.launch().exited(), EXITED_CLEANLY);
  assert.equal(await desktop.sizeOf(await desktop.windowOf(program)), '900x640');
  startCall(client, WRITE);
  await desktop.windowOf(program, '(1) Kitbag');
});

test('a maximized window opens maximized after a quit, and goes back to its own size', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'none' });
  mkdirSync(join(kitbag.home, 'desktop'), { recursive: true });
  writeFileSync(join(kitbag.home, 'desktop/window.json'), '{"width": 0, "height": 0, "is_maximized": false}');
  const hasSize = (window, pattern) =>
    until(`the size ${pattern}`, async () => pattern.test(await desktop.sizeOf(window)));

  const first = desktop.launch();
  const window = await desktop.windowOf(first);
  await hasSize(window, /^1120x780$/);
  await desktop.toggleMaximized(window);
  await hasSize(window, /^1280x/);
  await first.stop();

  const next = await desktop.windowOf(desktop.launch());
  await hasSize(next, /^1280x/);
  await desktop.toggleMaximized(next);
  await hasSize(next, /^1120x780$/);
});

test('the tray gives the status and the waiting cards, opens the window, and quits', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'none' });
  await startNotifications(kitbag);
  const program = desktop.launch({}, BACKGROUND);
  await kitbag.attach();
  // At login the tray may come second.
  const tray = await startTray(kitbag);
  const quiet = await tray.shows('Running, with no abilities yet');

  const client = await connectOverHttp(kitbag, await addBotWithServer(kitbag, { name: 'R&D_bot' }));
  const broken = await kitbag.addServer('broken', { transport: 'stdio', command: 'no-such-program' });
  await kitbag.testServer(broken);
  const status = ['Running, with 2 abilities', '1 ability needs attention'];
  for (let call = 0; call < 7; call++) startCall(client, WRITE);
  // One underscore would mark a shortcut.
  const card = 'R&D__bot needs your approval';
  const waiting = await tray.shows(...status, ...Array(5).fill(card), '2 more waiting');
  assert.equal(waiting.tooltip, 'Kitbag: 7 waiting for you');
  assert.notEqual(waiting.picture, quiet.picture);
  assert.deepEqual(desktop.webViewProcesses(), []);

  tray.choose(card);
  await desktop.closeWindowOf(program, '(7) Kitbag');
  for (const each of await kitbag.get('/api/approvals')) await kitbag.resolve(each, 'deny');
  assert.equal((await tray.shows(...status)).picture, quiet.picture);

  tray.click();
  await desktop.windowOf(program);
  tray.choose('Quit Kitbag');
  assert.deepEqual(await program.exited(), EXITED_CLEANLY);
});

test('beside another owner the app sleeps, takes over with no window, and its Quit ends either', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'none' });
  const tray = await startTray(kitbag);
  await kitbag.start();
  const program = desktop.launch({}, BACKGROUND);
  await tray.shows('Running, with no abilities yet');
  await until('a second in which nothing wakes either', async () => {
    const before = [program, kitbag.program].map(wakeUps);
    await sleep(1000);
    return [program, kitbag.program].every((process, at) => wakeUps(process) === before[at]);
  });

  await kitbag.kill();
  await kitbag.attach();
  await addBotWithServer(kitbag);
  await tray.shows('Running, with 1 ability');
  assert.deepEqual(await desktop.launch({}, BACKGROUND).exited(), EXITED_CLEANLY);
  assert.deepEqual(desktop.webViewProcesses(), []);
  await program.stop();

  await kitbag.start();
  await kitbag.addServer('more', { transport: 'stdio', command: 'true' });
  const attached = desktop.launch({}, BACKGROUND);
  await tray.shows('Running, with 2 abilities');
  tray.choose('Quit Kitbag');
  assert.deepEqual([await attached.exited(), await kitbag.program.exited()], [EXITED_CLEANLY, EXITED_CLEANLY]);
});

test('start at login starts the same home with no window, whatever its path holds', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'none' });
  const { KITBAG_HOME: usualHome, ...atLogin } = kitbag.env;
  kitbag.home = kitbag.env.KITBAG_HOME = join(usualHome, 'My "kit" \\ $HOME `id` 100%f é');
  const tray = await startTray(kitbag);
  const autostart = join(kitbag.userHome, '.config/autostart');
  const isOn = async () => (await kitbag.get('/api/settings')).start_at_login;

  const { page, program } = await desktop.open();
  await kitbag.attach();
  assert.equal(await isOn(), false);
  await page.click('link', 'Settings');
  await page.click('checkbox', 'Start Kitbag when I log in');
  await until('the setting to be saved', isOn);
  await program.stop();
  await until('the web view to end', () => desktop.webViewProcesses().length === 0);

  // GLib reads the entry as a desktop does.
  new Program(t, 'gio', ['launch', join(autostart, ...readdirSync(autostart))], { env: atLogin });
  await kitbag.attach();
  await addBotWithServer(kitbag);
  await tray.shows('Running, with 1 ability');
  assert.deepEqual(desktop.webViewProcesses(), []);

  await kitbag.command('settings', 'start_at_login', 'false');
  assert.deepEqual(readdirSync(autostart), []);
  await kitbag.command('quit');
});

test('start at login follows the desktop’s own switch, and a failure changes no setting', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const autostart = join(kitbag.userHome, '.config/autostart');
  const before = await kitbag.get('/api/settings');
  const wanted = { ...before, start_at_login: true, keep_activity_days: 7 };

  writeFileSync(autostart, 'A file is in the way.');
  assertProblem(await kitbag.request('PUT', '/api/settings', wanted), 409, 'login_item');
  assert.deepEqual(await kitbag.get('/api/settings'), before);

  rmSync(autostart);
  await kitbag.put('/api/settings', wanted);
  appendFileSync(join(autostart, ...readdirSync(autostart)), 'Hidden=true\n');
  assert.equal((await kitbag.get('/api/settings')).start_at_login, false);
  await kitbag.put('/api/settings', { start_at_login: true });
  assert.deepEqual(await kitbag.put('/api/settings', {}), wanted, 'a setting that is left out keeps its value');
});
