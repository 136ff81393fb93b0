// From a paste to an ability that a bot uses.

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { allEnded, startCall, userServers } from '../api/setup.mjs';
import { callForText, connectOverHttp, toolNames } from '../support/clients.mjs';
import { httpFixture, stdioFixture } from '../support/fixture.mjs';
import { MASK, startKitbag } from '../support/kitbag.mjs';
import { FILESYSTEM_SNIPPET } from '../support/real-servers.mjs';
import { until } from '../support/wait.mjs';
import {
  button,
  checkbox,
  checkScreen,
  dialog,
  group,
  heading,
  launchBrowser,
  link,
  pasteBox,
  pasteServer,
  see,
  tabTo,
  visit,
} from './page.mjs';

const open = await launchBrowser({ after });

test('the main job needs only a keyboard', async (t) => {
  const kitbag = await startKitbag(t);
  const folder = join(kitbag.userHome, 'Documents');
  mkdirSync(folder);
  writeFileSync(join(folder, 'list.txt'), 'oats');
  const [writer, other] = [await kitbag.addBot('Writer'), await kitbag.addBot('Other')];
  const page = await open(kitbag);
  const press = async (locator, key = 'Enter') => {
    await tabTo(page, locator);
    await page.keyboard.press(key);
  };

  await checkScreen(page, 'abilities-empty');
  await tabTo(page, pasteBox(page));
  await page.keyboard.insertText(FILESYSTEM_SNIPPET);
  await see(page, 'Runs on this computer');
  assert.equal(await button(page, 'Connect').isDisabled(), true);
  await checkScreen(page, 'preview');

  await press(button(page, /^Choose /));
  await press(button(dialog(page, 'Choose a folder'), 'Documents'));
  await see(page, 'There are no more folders');
  await checkScreen(page, 'folder-picker');
  await press(button(page, 'Use this folder'));
  await press(button(page, 'Connect'));
  await heading(page, /is connected$/).waitFor();
  await press(checkbox(page, 'Writer'), 'Space');
  await button(page, 'Choose tools for Writer').waitFor();
  await checkScreen(page, 'connected');
  await press(button(page, 'Done'));

  await until('the tick', async () => (await kitbag.get(`/api/bots/${writer.id}`)).server_ids.length > 0);
  const client = await connectOverHttp(kitbag, writer);
  assert.equal(
    await callForText(client, 'mcp__filesystem__read_text_file', { path: join(folder, 'list.txt') }),
    'oats',
  );
  const writing = startCall(client, 'mcp__filesystem__write_file', { path: join(folder, 'new.txt'), content: 'tea' });
  await press(button(page, /^1 waiting/));
  await checkScreen(page, 'card');
  await press(button(page, 'Allow once'));
  await writing;
  assert.equal(readFileSync(join(folder, 'new.txt'), 'utf8'), 'tea');
  assert.deepEqual(await toolNames(await connectOverHttp(kitbag, other)), []);
});

test('a failure keeps the form, shows masked output, and can be tried again', async (t) => {
  const kitbag = await startKitbag(t);
  const fixture = stdioFixture(t, { stderr: 'Rejected the key sk-live-51f0c2d9e7', exitCode: 3 });
  const page = await open(kitbag);
  await pasteServer(page, 'notes', { ...fixture.definition, env: { NOTES_API_KEY: 'YOUR_API_KEY' } });
  const key = page.getByLabel(/^Notes API key$/i);
  await key.fill('sk-live-51f0c2d9e7');
  await button(page, 'Connect').click();

  await see(page.getByRole('alert'), 'stopped before it answered');
  assert.equal((await group(page, 'What it printed').innerText()).trim(), `Rejected the key ${MASK}`);
  assert.equal(await key.inputValue(), 'sk-live-51f0c2d9e7');
  await checkScreen(page, 'connect-failed');

  await visit(page, 'Activity');
  await visit(page, 'Abilities');
  fixture.rewrite({});
  await button(page, 'Try again').click();
  await heading(page, /is connected$/).waitFor();
  assert.equal(fixture.starts().at(-1).env.NOTES_API_KEY, 'sk-live-51f0c2d9e7');

  await checkScreen(page, 'connected-no-bots');
  await button(page, 'Create bot').click();
  await checkbox(page, 'My assistant').and(page.locator(':checked')).waitFor();
  assert.equal((await userServers(kitbag)).length, 1);
});

test('Cancel stops the server, and Discard leaves nothing stored', async (t) => {
  const kitbag = await startKitbag(t);
  const fixture = stdioFixture(t, { silent: true });
  const page = await open(kitbag);
  await pasteServer(page, 'notes', fixture.definition);
  await button(page, 'Connect').click();
  await see(page.locator('[aria-current=step]'), 'Saying hello');
  await checkScreen(page, 'connecting');
  const { pid } = await until('the server to start', () => fixture.starts()[0]);

  await button(page, 'Cancel').click();
  await allEnded(pid);
  await button(page, 'Discard').click();
  await until('the server to go', async () => (await userServers(kitbag)).length === 0);
  assert.equal(await pasteBox(page).inputValue(), '');
});

test('a README with several servers lets the person pick, and pick again', async (t) => {
  const kitbag = await startKitbag(t);
  await kitbag.addServer('diary', stdioFixture(t).definition);
  const { command, args } = stdioFixture(t).definition;
  const entries = { notes: { command, args }, diary: { url: (await httpFixture(t)).url } };
  const block = (name) =>
    [`## ${name}`, '```json', JSON.stringify({ mcpServers: { [name]: entries[name] } }), '```'].join('\n');
  const page = await open(kitbag);
  await pasteBox(page).fill(`# Two servers\n\nAdd one of these.\n\n${block('notes')}\n${block('diary')}`);
  await heading(page, 'This text has 2 abilities').waitFor();
  await checkScreen(page, 'chooser');

  for (const [name, onward] of [
    ['notes', 'Add another from this text'],
    ['diary', 'Done'],
  ]) {
    await button(page, `Choose ${name}`).click();
    await button(page, 'Connect').click();
    await button(page, onward).click();
  }
  await link(page, 'diary 2').waitFor();
  assert.deepEqual(
    (await userServers(kitbag)).map(({ name }) => name),
    ['diary', 'diary-2', 'notes'],
  );
});

test('two ways to run one server are told apart, and the easier is marked', async (t) => {
  const page = await open(await startKitbag(t, { keychain: 'no-bus' }));
  const block = (command, ...args) =>
    ['```json', JSON.stringify({ mcpServers: { notes: { command, args } } }), '```'].join('\n');
  await pasteBox(page).fill(`${block('docker', 'run', '-i', 'example/notes')}\n\n${block('uvx', 'example-notes')}`);
  await heading(page, 'There are 2 ways to add this').waitFor();
  await see(page.getByRole('listitem').filter({ has: button(page, 'Choose notes, with uvx') }), 'Easiest');
  await button(page, 'Choose notes, with docker').click();
  await see(group(page, 'Command'), 'example/notes');
});

test('text that is no server is refused with what to paste instead', async (t) => {
  const kitbag = await startKitbag(t);
  const page = await open(kitbag);
  await pasteBox(page).fill('npm install left-pad');
  const { body } = await kitbag.request('POST', '/api/mcp/parse', { text: 'npm install left-pad' });
  for (const text of [body.error, ...body.hints]) await see(page, text);
  assert.equal(await button(page, 'Connect').count(), 0);
  await checkScreen(page, 'refused');
});
