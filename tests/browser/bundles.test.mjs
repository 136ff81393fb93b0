// From a bundle's file to an ability that a bot uses.

import assert from 'node:assert/strict';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { assertFields, userServers } from '../api/setup.mjs';
import { NOTES, report, shelved, zip } from '../support/bundles.mjs';
import { connectOverHttp } from '../support/clients.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { until } from '../support/wait.mjs';
import { button, checkbox, checkScreen, gone, group, heading, launchBrowser, link } from './page.mjs';
import { pasteBox, see, tabTo, textbox, visit } from './page.mjs';

const open = await launchBrowser({ after });

function save(kitbag, name, bytes) {
  const path = join(kitbag.userHome, name);
  writeFileSync(path, bytes);
  return path;
}

/** Drags a file in, as the system does. */
async function drop(page, path) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  const send = (type) => session.send('Input.dispatchDragEvent', { type, x: 400, y: 300, data });
  await send('dragEnter');
  await see(page, 'Drop a bundle here');
  for (const type of ['dragOver', 'dragOver', 'drop']) await send(type);
  await gone(page.getByText('Drop a bundle here'));
}

test('a bundle dropped on any screen is set up with its form, and a wrong key can be put right', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const writer = await kitbag.addBot('Writer');
  const folders = ['Notes', 'More notes'].map((name) => join(kitbag.userHome, name));
  for (const folder of folders) mkdirSync(folder);
  const page = await open(kitbag);
  await visit(page, 'Bots');
  await drop(page, save(kitbag, 'notes.mcpb', zip(NOTES)));

  await see(page, 'Searches the notes in your folders.');
  await see(group(page, 'Command'), /server\/index\.js --most .*NOTES_KEY=<Notes key>/);
  await see(page, 'Fill in “Notes key” first.');
  await checkScreen(page, 'bundle');
  assert.deepEqual(shelved(kitbag), []);

  await textbox(page, 'Notes key').fill('wrong-key');
  await button(page, 'Add another to Folders').click();
  await textbox(page, 'Folders 2').fill(folders[1]);
  await page.getByRole('spinbutton', { name: 'Most results' }).fill('25');
  await checkbox(page, 'Read only').uncheck();
  await button(page, 'Connect').click();
  await see(page, 'The key for Notes has expired.');
  await textbox(page, 'Notes key').fill('nk-7d41c0b95e2a8f63');
  await button(page, 'Try again').click();
  await heading(page, 'Notes is connected').waitFor();
  await checkbox(page, 'Writer').click();
  await button(page, 'Choose tools for Writer').waitFor();
  await button(page, 'Done').click();
  await link(page, 'Notes').waitFor();

  const { args, env } = await report(await connectOverHttp(kitbag, writer));
  assert.deepEqual(args, ['--most', '25', ...folders]);
  assertFields(env, { NOTES_KEY: 'nk-7d41c0b95e2a8f63', READ_ONLY: 'false' });
  assert.deepEqual([(await userServers(kitbag)).length, shelved(kitbag).length], [1, 1]);
});

test('a bundle can be chosen by keyboard, and one that is refused or discarded leaves nothing', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const page = await open(kitbag);
  async function choose(name, path) {
    const chooser = page.waitForEvent('filechooser');
    await tabTo(page, button(page, name));
    await page.keyboard.press('Enter');
    await (await chooser).setFiles(path);
  }

  await choose(/^Open a bundle/, save(kitbag, 'bad.mcpb', zip(NOTES, { '../x': '' })));
  await see(page.getByRole('alert'), 'This bundle is not safe to install');
  const huge = save(kitbag, 'huge.mcpb', '');
  truncateSync(huge, 2 ** 30);
  await choose('Choose another file…', huge);
  await see(page.getByRole('alert'), 'over the limit of 512 MiB');
  await button(page, 'Cancel').click();

  await pasteBox(page).fill('half typed');
  await drop(page, save(kitbag, 'photo.png', ''));
  await see(page.getByRole('alert'), '“photo.png” is not a bundle.');
  await choose('Choose another file…', save(kitbag, 'notes.mcpb', zip(NOTES)));
  await textbox(page, 'Notes key').fill('wrong-key');
  await button(page, 'Connect').click();
  await see(page, 'The key for Notes has expired.');
  assert.equal(shelved(kitbag).length, 1);
  await button(page, 'Discard').click();
  await until('its files to go', () => shelved(kitbag).length === 0);
  assert.deepEqual(await userServers(kitbag), []);
  assert.equal(await pasteBox(page).inputValue(), 'half typed');
});

test('a newer bundle takes the place of the installed one, with its key', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  mkdirSync(join(kitbag.userHome, 'Notes'));
  const { id } = await kitbag.post('/api/mcp/bundles/open', { path: save(kitbag, 'old.mcpb', zip(NOTES)) });
  const server = await kitbag.post(`/api/mcp/bundles/${id}/install`, { values: { key: 'nk-7d41c0b95e2a8f63' } });
  const writer = await kitbag.addBot('Writer', { servers: [server] });
  const page = await open(kitbag);
  await link(page, 'Notes').waitFor();
  await drop(page, save(kitbag, 'notes.mcpb', zip({ ...NOTES, version: '2.0.0' })));

  assert.ok(await checkbox(page, 'Replace Notes, version 1.2.0').isChecked());
  await button(page, 'Connect').click();
  await heading(page, 'Notes is connected').waitFor();
  const { cwd, env } = await report(await connectOverHttp(kitbag, writer));
  assert.deepEqual([cwd.endsWith(id), env.NOTES_KEY, shelved(kitbag).length], [false, 'nk-7d41c0b95e2a8f63', 1]);
});
