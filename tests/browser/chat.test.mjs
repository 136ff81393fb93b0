// Chat bots, with the model's replies scripted.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { ECHO, WRITE } from '../api/setup.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { serveOnLoopback } from '../support/http.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { callTool, MODEL_KEY, startModel } from '../support/model.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { until } from '../support/wait.mjs';
import { messageBox, openChat, say } from './chat-setup.mjs';
import {
  button,
  checkbox,
  checkScreen,
  gone,
  group,
  heading,
  launchBrowser,
  link,
  openCard,
  region,
  see,
  select,
  textbox,
  visit,
} from './page.mjs';

const open = await launchBrowser({ after });

test('a chat bot is a provider, a key and a model from a list, with a test', async (t) => {
  const model = await startModel(t, ['OK', 'Hello there.', 'OK']);
  const kitbag = await startKitbag(t);
  const page = await open(kitbag);
  const key = page.getByLabel('Key', { exact: true });
  await visit(page, 'Bots');
  await button(page, 'New bot').click();
  await textbox(page, 'Name').fill('Helper');
  await key.fill('meant-for-anthropic');
  await select(page, 'Provider').selectOption('Google Gemini');
  assert.equal(await key.inputValue(), '');
  await checkScreen(page, 'new-chat-bot');

  await button(page, 'Use another address').click();
  await textbox(page, /^Address/).fill(model.settings('gemini').base_url);
  await key.fill('a-mistyped-key');
  await button(page, 'Show models').click();
  await see(page.getByRole('alert'), /key/i);
  await key.fill(MODEL_KEY);
  await button(page, 'Show models').click();
  await select(page, 'Model').selectOption('scripted-small');
  await button(page, 'Test').click();
  await see(page, 'It works.');
  await checkScreen(page, 'new-chat-bot-tested');
  await button(page, 'Create bot').click();

  await see(page, 'What would you like to do?');
  await checkScreen(page, 'chat-empty');
  await page.keyboard.type('Hi');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('you\n');
  await see(page, 'Hello there.');
  assert.deepEqual([model.lastRequest.model, model.lastRequest.messages[0].text], ['scripted-small', 'Hi\nyou']);
  assert.equal(await messageBox(page).inputValue(), '');

  await link(page, 'Set up').click();
  await checkbox(page, 'Search for tools as they are needed').check();
  await until('the switch to be stored', async () => (await kitbag.get('/api/bots'))[0].tool_search);
  await checkScreen(page, 'chat-bot-setup');
  await button(page, 'Change model').click();
  await button(page, 'Test').click();
  await see(page, 'It works.');
  assert.notEqual(await key.inputValue(), MODEL_KEY);
});

test('an agent CLI that is on the computer needs no key', async (t) => {
  const folder = scratchFolder(t);
  writeFileSync(join(folder, 'codex'), '#!/bin/sh\n', { mode: 0o755 });
  const kitbag = await startKitbag(t, { env: { PATH: `${folder}:/usr/bin:/bin` } });
  await kitbag.post('/api/bots', { name: 'Helper' });
  const page = await open(kitbag);
  await visit(page, 'Bots', 'Helper');
  await button(page, 'Choose a model').click();
  await select(page, 'Provider').selectOption('Codex');
  assert.equal(await page.getByLabel('Key', { exact: true }).count(), 0);
  await checkScreen(page, 'agent-model');
  await button(page, 'Save').click();
  await messageBox(page).waitFor();
  assert.equal((await kitbag.get('/api/bots'))[0].model.provider, 'codex');
});

test('Markdown is drawn, but runs no HTML and loads no picture', async (t) => {
  const visits = [];
  const stranger = await serveOnLoopback(t, (request, response) => response.end(void visits.push(request.url)));
  const reply = [
    '# Shopping\nSome **oats**, `tea` and a [recipe](https://example.com/recipe).',
    '- milk\n- honey',
    '| Item | Price |\n|---|---|\n| Oats | 2 |',
    '```sh\necho done\n```',
    `![chart](${stranger}/a.png) <img src="${stranger}/b.png"> [run me](javascript:alert(1))`,
  ];
  const { page, log } = await openChat(t, open, [reply.join('\n\n')]);
  await say(page, 'Make a list');
  await see(log, 'run me');
  await heading(log, 'Shopping').waitFor();
  await log.getByRole('cell', { name: 'Oats' }).waitFor();
  await see(log, `<img src="${stranger}/b.png">`);
  assert.deepEqual(await log.getByRole('link').allInnerTexts(), ['recipe', '[Picture: chart]']);
  assert.equal(await log.locator('img').count(), 0);
  await checkScreen(page, 'chat-markdown');
  assert.deepEqual(visits, []);
});

test('Markdown that is nested without end keeps its words, and is drawn only so deep', async (t) => {
  const replies = {
    quoted: `${'> '.repeat(4000)}quoted`,
    listed: `> ${'- '.repeat(200)}listed`,
    stressed: `${'**'.repeat(500)}stressed${'**'.repeat(500)}`,
  };
  const { page, log } = await openChat(t, open, Object.values(replies));
  for (const word of Object.keys(replies)) {
    await say(page, 'Go deeper');
    const holders = log.locator('.markdown *').filter({ hasText: word });
    await holders.last().waitFor({ state: 'attached' });
    assert.equal((await holders.last().textContent()).trim(), word);
    assert.ok((await holders.count()) < 50);
  }
});

test('a long chat opens on its end, and shows its start on request without losing the place', async (t) => {
  const questions = Array.from({ length: 15 }, (_, index) => `Question ${index}.`);
  const { page, log, kitbag, bot } = await openChat(t, open, Array(15).fill('Yes.'));
  const { id } = await kitbag.post(`/api/bots/${bot.id}/conversations`);
  for (const text of questions) await kitbag.post(`/api/bots/${bot.id}/messages`, { text, conversation_id: id });
  await visit(page, 'Bots', 'Helper');
  const shown = async () => (await log.innerText()).match(/Question \d+\./g);
  await see(log, 'Question 14.');
  assert.deepEqual(await shown(), questions.slice(5));

  await button(page, 'Show earlier messages').click();
  await gone(button(page, 'Show earlier messages'));
  assert.deepEqual(await shown(), questions);
  const { y } = await log.getByText('Question 5.').boundingBox();
  assert.ok(y > 0 && y < page.viewportSize().height, `the place moved to ${y}`);
});

test('a reply streams, outlives a reload and can be stopped, and chats are kept', async (t) => {
  const { page, log, model, kitbag, bot } = await openChat(t, open, [
    { text: 'Once upon a time', hang: true },
    'Four.',
  ]);
  await say(page, 'Tell a story');
  await see(log, 'Once upon a time');
  await page.reload();
  await see(log, 'Once upon a time');
  await button(page, 'Stop').click();
  await see(log, 'Stopped.');
  await until('the request to be dropped', () => model.lastRequest.abandoned);

  await button(page, 'New chat').click();
  await say(page, 'Two and two?');
  await see(log, 'Four.');
  assert.equal(model.lastRequest.messages.length, 1);
  await messageBox(page).fill('half a thought');
  await visit(page, 'Bots', 'Helper');
  await see(log, 'Four.');
  assert.equal(await messageBox(page).inputValue(), 'half a thought');

  await button(page, 'Chats').click();
  await link(page, 'Tell a story').waitFor();
  await checkScreen(page, 'chats');
  await link(page, 'Tell a story').click();
  await see(log, 'Once upon a time');
  await button(page, 'Chats').click();
  await button(page, 'Delete Tell a story').click();
  await see(page, 'What would you like to do?');
  await page.reload();
  await until('the chat to go', async () => (await kitbag.get(`/api/bots/${bot.id}/conversations`)).length === 1);
});

test('a failure loses nothing that was typed', async (t) => {
  const { page, log, model, kitbag } = await openChat(t, open, [{ error: 'bad_key' }, 'Hello.']);
  await say(page, 'A long and careful question');
  await see(page.getByRole('alert'), /key/i);
  await checkScreen(page, 'chat-failed');
  await button(page, 'Send again').click();
  await see(log, 'Hello.');
  assert.deepEqual(
    model.lastRequest.messages.map(({ text }) => text),
    ['A long and careful question'],
  );

  await gone(button(page, 'Stop'));
  await kitbag.stop();
  await say(page, 'Another');
  await see(page, 'Kitbag did not answer.');
  assert.equal(await messageBox(page).inputValue(), 'Another');
});

test('a card appears in its chat, and each call opens to its details', async (t) => {
  const script = [
    callTool(ECHO, { text: 'oats' }),
    callTool(WRITE, { text: 'tea' }),
    callTool(WRITE, { text: 'jam' }),
    'Done.',
  ];
  const { page, log, kitbag } = await openChat(t, open, script, { servers: { notes: stdioFixture(t).definition } });
  await say(page, 'Note these down');
  const card = region(page, 'Helper wants to use Write');
  await see(card, 'tea');
  assert.equal(await button(page, /^1 waiting/).count(), 0);
  await checkScreen(page, 'chat-card');
  await button(card, 'Allow once').click();
  await see(card, 'jam');

  await visit(page, 'Activity');
  await button(await openCard(page), 'Deny').click();
  await visit(page, 'Bots', 'Helper');
  await see(log, 'Done.');
  await button(log, /^Write.*jam.*Denied$/).waitFor();
  await button(log, /^Write.*tea.*Done$/).click();
  assert.equal(await group(log, 'Came back').innerText(), 'tea');
  await see(log, /mcp__notes__write · .* · took \d/);
  await checkScreen(page, 'chat-calls');

  await say(page, '/mcp');
  const row = (text) => region(page, 'Every ability').getByRole('listitem').filter({ hasText: text });
  await see(row(kitbag.configFile), 'In use');
  await row('Built into Kitbag').waitFor();
  await checkScreen(page, 'chat-mcp');
});

test('a long list of abilities opens at its top', async (t) => {
  const { page, kitbag } = await openChat(t, open, []);
  const servers = Array.from({ length: 30 }, (_, index) => [`notes${index}`, { command: 'notes-server' }]);
  kitbag.writeConfig({ mcpServers: Object.fromEntries(servers) });
  await say(page, '/mcp');
  await link(region(page, 'Every ability'), 'notes0').waitFor();
  const top = async (locator) => (await locator.boundingBox()).y;
  await until('its heading to be at the top', async () => {
    const gap = (await top(heading(page, 'Every ability'))) - (await top(region(page, 'Conversation')));
    return gap >= 0 && gap < 60;
  });
});

test('a long reply keeps its end in view, and a tall card opens at its top', async (t) => {
  const lines = Array.from({ length: 80 }, (_, n) => `Line ${n}`);
  const script = [`${lines.join('\n\n')}\n\nThe end.`, callTool(WRITE, { text: lines.join('\n') })];
  const { page, log } = await openChat(t, open, script, { servers: { notes: stdioFixture(t).definition } });
  const isInView = async (locator) => {
    const [box, view] = [await locator.boundingBox(), await region(page, 'Conversation').boundingBox()];
    return box.y >= view.y && box.y + box.height <= view.y + view.height;
  };
  await say(page, 'Count');
  await until('the end to show', () => isInView(log.getByText('The end.')));
  await say(page, 'Write it down');
  await until('the card’s title to show', () => isInView(heading(page, 'Helper wants to use Write')));
  assert.equal(await isInView(button(page, 'Allow once')), false);

  await button(page, 'Stop').click();
  await button(log, /^Write.*Cancelled$/s).waitFor();
  await gone(button(page, 'Allow once'));
});
