// A card reaches the person when no window is open.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { WRITE, startCall } from '../api/setup.mjs';
import { connectOverBridge, connectOverHttp } from '../support/clients.mjs';
import { KITBAG } from '../support/paths.mjs';
import { until } from '../support/wait.mjs';
import { prepareDesktop } from './desktop.mjs';
import { startNotifications, startPlainNotifications, startTray } from './panel.mjs';
import { addBotWithServer } from './steps.mjs';

/** A client of a Kitbag that its bridge has started, from an app that hands on next to no variables. */
async function startByBridge(kitbag) {
  await kitbag.start();
  const bot = await addBotWithServer(kitbag);
  const [notes] = (await kitbag.get('/api/mcp/servers')).filter(({ name }) => name === 'notes');
  await kitbag.put(`/api/mcp/servers/${notes.id}`, { ...notes, title: '<b>Pen</b> & ink' });
  await kitbag.stop();
  const kept = ['HOME', 'PATH', 'KITBAG_HOME', 'KITBAG_REGISTRY_URL', 'NO_AT_BRIDGE'].map(
    (name) => `${name}="$${name}"`,
  );
  const args = ['-c', `env -i ${kept.join(' ')} "$@"; exit`, 'app', KITBAG, 'bridge', '--bot', bot.id];
  const client = await connectOverBridge(kitbag, bot, { launch: { command: '/bin/sh', args } });
  await kitbag.attach();
  return client;
}

test('a click on a card’s notification opens the app, or its closed window, and approves nothing', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'none' });
  const notifications = await startNotifications(kitbag);
  const client = await startByBridge(kitbag);

  startCall(client, WRITE);
  await notifications.printed(/summary: 'Writer needs your approval'\s+body: '.*&lt;b&gt;Pen&lt;\/b&gt; &amp; ink/);
  await notifications.showing(1);
  await kitbag.resolve(await kitbag.waitingCard(), 'deny');
  await notifications.showing(0);

  startCall(client, WRITE);
  await notifications.showing(1);
  assert.deepEqual(desktop.webViewProcesses(), []);
  await notifications.click();
  const app = await desktop.startedApp();
  await desktop.closeWindowOf(app, '(1) Kitbag');
  await notifications.showing(0);

  startCall(client, WRITE);
  await notifications.showing(1);
  await notifications.click();
  await desktop.windowOf(app, '(2) Kitbag');
});

test('where a notification cannot be clicked, a card also brings up the tray', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'none' });
  const [notification, tray] = [await startPlainNotifications(kitbag), await startTray(kitbag)];
  startCall(await startByBridge(kitbag), WRITE);

  await tray.shows('Running, with 1 ability', 'Writer needs your approval');
  assert.deepEqual(notification(), { body: 'It wants to use write from <b>Pen</b> & ink.', actions: [] });
  assert.deepEqual(desktop.webViewProcesses(), []);
});

test('on a desktop with no notifications, cards open one window, and open it again', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t, { keychain: 'no-bus' });
  await kitbag.start();
  const client = await connectOverHttp(kitbag, await addBotWithServer(kitbag));
  startCall(client, WRITE);
  startCall(client, WRITE);
  const app = await until('a window', async () => {
    const app = await desktop.startedApp();
    return (await desktop.windowsOf(app)).length > 0 && app;
  });
  await desktop.windowOf(app, '(2) Kitbag');
  await desktop.startedApp();
  await desktop.closeWindowOf(app, '(2) Kitbag');

  startCall(client, WRITE);
  await desktop.windowOf(app, '(3) Kitbag');
});
