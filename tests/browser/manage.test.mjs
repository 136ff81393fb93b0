// Looking after abilities, bots and settings.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { ECHO, identify, setUp, WRITE } from '../api/setup.mjs';
import { connectOverBridge, connectOverHttp, toolNames } from '../support/clients.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import {
  button,
  checkbox,
  checkScreen,
  gone,
  group,
  heading,
  launchBrowser,
  link,
  pasteServer,
  radio,
  see,
  textbox,
  visit,
} from './page.mjs';

const open = await launchBrowser({ after });

const notesTools = async (client) => (await toolNames(client)).filter((name) => name.startsWith('mcp__notes__'));

test('a new bot is ticked tool by tool, and its page has working ways to connect an app', async (t) => {
  const kitbag = await startKitbag(t);
  await kitbag.connectServer('notes', stdioFixture(t).definition);
  const page = await open(kitbag, { permissions: ['clipboard-read', 'clipboard-write'] });
  await visit(page, 'Bots');
  await see(page, 'No bots yet');
  await checkScreen(page, 'bots-empty');
  await button(page, 'New bot').click();
  await textbox(page, 'Name').fill('Editor');
  await radio(page, 'Another app').check();
  await checkScreen(page, 'new-bot');
  await button(page, 'Create bot').click();

  await checkbox(page, 'notes').check();
  await button(page, 'Choose tools for notes').click();
  await checkbox(page, 'Write').and(page.locator(':checked')).uncheck();
  await radio(page, 'Never ask').check();
  await button(page, 'My app asks for an address and a token').click();
  await button(page, 'Make a token').click();
  const overHttp = await connectOverHttp(kitbag, { token: await group(page, 'Token').innerText() });
  await checkScreen(page, 'bot');

  await button(page, 'Copy Setup text').click();
  const launch = JSON.parse(await page.evaluate(() => navigator.clipboard.readText())).mcpServers.kitbag;
  const overBridge = await connectOverBridge(
    kitbag,
    {},
    { launch: { ...launch, env: { ...kitbag.env, ...launch.env } } },
  );
  for (const client of [overHttp, overBridge]) {
    const names = await toolNames(client);
    assert.ok(names.includes(ECHO) && !names.includes(WRITE), `${names}`);
  }

  await button(page, 'Rename').click();
  await textbox(page, 'Name').fill('Proofreader');
  await button(page, 'Save').click();
  await heading(page, 'Proofreader').waitFor();
  const [bot] = await kitbag.get('/api/bots');
  assert.deepEqual([bot.name, bot.approval_mode], ['Proofreader', 'never_ask']);
});

test('editing an ability keeps its key, and switching it off takes it from bots', async (t) => {
  const { kitbag, client } = await setUp(t, { server: { env: { REGION: 'north-west' } } });
  const page = await open(kitbag);
  await visit(page, 'Abilities', 'notes');
  await button(page, 'Technical details').click();
  await button(page, 'Check it works').click();
  await see(page, 'It works, and has 5 tools.');
  await checkScreen(page, 'ability');

  await button(page, 'Edit').click();
  await textbox(page, 'Name').fill('My notes');
  await button(page, 'Add argument').click();
  await textbox(page, 'Text of argument 3').fill('--quiet');
  await checkScreen(page, 'ability-edit');
  await button(page, 'Save').click();
  await heading(page, 'My notes').waitFor();
  const { args, env } = await identify(client);
  assert.deepEqual([args, env.REGION], [['--quiet'], 'north-west']);

  await page.getByRole('switch', { name: 'Use My notes' }).uncheck();
  await see(page, 'No bot is offered it');
  assert.deepEqual(await notesTools(client), []);
});

test('screens follow events, and ask for nothing while nothing changes', async (t) => {
  const kitbag = await startKitbag(t);
  const page = await open(kitbag);
  await page.clock.install();
  await kitbag.connectServer('notes', stdioFixture(t).definition);
  await see(page, '5 tools');
  await visit(page, 'Bots');
  await kitbag.post('/api/bots', { name: 'Latecomer' });
  await link(page, 'Latecomer').waitFor();

  const requests = [];
  page.on('request', (request) => requests.push(new URL(request.url()).pathname));
  await page.clock.runFor('10:00');
  await page.evaluate(() => fetch('/index.html'));
  assert.deepEqual(requests, ['/index.html']);
});

test('the page says when Kitbag is away, and catches up when it is back', async (t) => {
  const kitbag = await startKitbag(t);
  const page = await open(kitbag);
  await kitbag.stop();
  await see(page, 'Kitbag is not running.');
  await checkScreen(page, 'away');
  kitbag.writeConfig({ mcpServers: { notes: { command: 'notes-mcp' } } });
  await kitbag.start({ port: new URL(kitbag.url).port });
  await link(page, 'notes').waitFor();
  await gone(page.getByText('Kitbag is not running.'));
});

test('a page that Kitbag left before it had all its code starts afresh', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const page = await open(kitbag);
  await page.route('**/assets/rest-*', (route) => kitbag.stop().then(() => route.abort()), { times: 1 });
  const lookedFor = page.waitForEvent('requestfailed', (request) => request.url() === `${kitbag.url}/`);
  await page.reload();
  await lookedFor;
  await Promise.all([page.waitForEvent('load'), kitbag.start({ port: new URL(kitbag.url).port })]);
  await visit(page, 'Bots');
  await see(page, 'No bots yet');
});

test('a broken settings file shows its line, and a typed key is protected with one click', async (t) => {
  const kitbag = await startKitbag(t);
  const page = await open(kitbag);
  kitbag.writeConfig({ mcpServers: { notes: { command: 'notes-mcp', env: { NOTES_KEY: 'typed-by-hand-1234' } } } });
  await visit(page, 'Abilities', 'notes');
  await button(page, 'Protect them').click();
  await gone(button(page, 'Protect them'));
  assert.doesNotMatch(kitbag.readConfig(), /typed-by-hand/);

  kitbag.writeConfig('{\n  "mcpServers": {\n    oops');
  await visit(page, 'Settings');
  await see(page.getByRole('alert'), /line 3/i);
  await page.getByRole('spinbutton', { name: 'Days to keep activity' }).fill('7');
  await button(page, 'Save').click();
  await see(page, 'Saved');
  assert.equal((await kitbag.get('/api/settings')).keep_activity_days, 7);
  await checkScreen(page, 'settings');
});

test('a locked keychain offers Retry, and Connect then works', async (t) => {
  const kitbag = await startKitbag(t);
  await kitbag.session.lockKeychain();
  const page = await open(kitbag);
  await pasteServer(page, 'notes', { ...stdioFixture(t).definition, env: { NOTES_KEY: 'abcd-1234-efgh' } });
  await button(page, 'Connect').click();
  await button(page, 'Try again').waitFor();
  await checkScreen(page, 'keychain-locked');
  await kitbag.session.unlockKeychain();
  await button(page, 'Retry').last().click();
  await see(page, 'The keychain is open.');
  await button(page, 'Try again').click();
  await heading(page, /is connected$/).waitFor();
});

test('a link works once, and a page without one shows nothing', async (t) => {
  const kitbag = await startKitbag(t);
  const page = await open(kitbag);
  const { url } = await kitbag.post('/api/links');
  const [first, second] = [await page.context().newPage(), await page.context().newPage()];
  await first.goto(url);
  await heading(first, 'Give your bots new abilities').waitFor();
  assert.equal(first.url(), `${kitbag.url}/`);
  await second.goto(url);
  await heading(second, 'This page needs a fresh link').waitFor();
  await checkScreen(second, 'locked');
});
