// The ten seconds between a click on Delete and the deletion.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { ECHO, setUp, userServers } from '../api/setup.mjs';
import { appFile } from '../apps/setup.mjs';
import { callForText } from '../support/clients.mjs';
import { assertProblem, startKitbag } from '../support/kitbag.mjs';
import { until } from '../support/wait.mjs';
import { button, checkScreen, gone, heading, isFocused, launchBrowser, link, see, visit } from './page.mjs';

const open = await launchBrowser({ after });

/** Resolves once Kitbag has been told. */
async function clickDelete(page, screen, name) {
  await visit(page, screen, name);
  await Promise.all([page.waitForResponse('**/api/deletions'), button(page, 'Delete').click()]);
}

test('a deletion waits, can be undone by a click or by keys, and otherwise goes through', async (t) => {
  const { kitbag, client } = await setUp(t);
  const page = await open(kitbag);
  await page.clock.install();

  await clickDelete(page, 'Abilities', 'notes');
  await button(page, 'Undo deleting notes').click();
  await link(page, 'notes').waitFor();

  await clickDelete(page, 'Abilities', 'notes');
  await until('the heading to have the focus', () => isFocused(heading(page, 'Give your bots new abilities')));
  await page.keyboard.press('Shift+Tab');
  assert.ok(await isFocused(button(page, 'Undo deleting notes')));
  await page.keyboard.press('Control+z');
  await link(page, 'notes').waitFor();
  assert.equal(await callForText(client, ECHO, { text: 'still here' }), 'still here');

  await clickDelete(page, 'Bots', 'writer');
  await see(page, 'Deleted writer');
  assert.equal((await kitbag.get('/api/bots')).length, 1);
  await checkScreen(page, 'undo');
  await page.clock.fastForward('00:10');
  await until('the bot to go', async () => (await kitbag.get('/api/bots')).length === 0);
  await gone(page.getByText('Deleted writer'));
  assert.equal((await userServers(kitbag)).length, 1);
});

test('a deletion that fails says why, and its subject comes back', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const settings = appFile(t, kitbag, 'cursor', {});
  await kitbag.post('/api/apps/cursor/link');
  const page = await open(kitbag);
  await page.clock.install();
  const linked = settings.read();
  await clickDelete(page, 'Bots', 'Cursor');
  settings.write(`${linked} oops`);
  await page.clock.fastForward('00:10');
  await see(page.getByRole('alert'), 'Cursor was not deleted.');
  await link(page, 'Cursor').waitFor();
  settings.write(linked);
});

test('closing the window is not an Undo', async (t) => {
  const { kitbag } = await setUp(t);
  const page = await open(kitbag);
  await clickDelete(page, 'Abilities', 'notes');
  await button(page, 'Undo deleting notes').click();
  await link(page, 'notes').waitFor();
  await clickDelete(page, 'Bots', 'writer');
  await page.goto('about:blank');

  await until('the bot to go', async () => (await kitbag.get('/api/bots')).length === 0);
  assert.equal((await userServers(kitbag)).length, 1);
});

test('quitting is not an Undo, and it is then too late for one', async (t) => {
  const { kitbag } = await setUp(t, { server: { env: { NOTES_KEY: 'sk-live-51f0c2d9e7' } } });
  const [{ id }] = await userServers(kitbag);
  await kitbag.post('/api/deletions', { from: 'servers', id });
  await kitbag.restart();
  assert.deepEqual(await userServers(kitbag), []);
  assertProblem(await kitbag.request('POST', '/api/deletions/undo', { from: 'servers', id }), 404, 'not_found');
});
