// Text that other people wrote: hostile, long, or in another script.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setUp, startCall } from '../api/setup.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { button, checkScreen, group, launchBrowser, link, openCard, see, visit } from './page.mjs';

const open = await launchBrowser({ after });

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
/** A red heart and a woman at a laptop, each of which holds an invisible character. */
const EMOJI = '\u2764\uFE0F \u{1F469}\u{1F3FD}\u200D\u{1F4BB}';

test('markup from a server or a bot stays text, and hidden characters show', async (t) => {
  const tools = [{ name: 'write', does: 'echo', title: MARKUP, description: MARKUP }];
  const { kitbag, client } = await setUp(t, { script: { tools, stderr: MARKUP }, server: { title: MARKUP } });
  const page = await open(kitbag);
  const assertOnlyText = async (within) => {
    await see(within, MARKUP);
    assert.equal(await page.locator('img[src=x], b').count(), 0);
  };

  await visit(page, 'Abilities', MARKUP);
  await button(page, /May make changes$/).click();
  await assertOnlyText(page);

  const call = startCall(client, 'mcp__notes__write', { text: MARKUP, [MARKUP]: 'report\u202Efdp.exe', mood: EMOJI });
  const card = await openCard(page);
  await assertOnlyText(card);
  await see(card, 'reportU+202Efdp.exe');
  await see(card, new RegExp(`^${EMOJI}$`));
  await checkScreen(page, 'card-hostile');
  await button(card, 'Allow once').click();
  await call;

  await visit(page, 'Activity');
  await button(page, /^Write/).click();
  await assertOnlyText(group(page, 'Came back'));
});

test('a card outlines a list or an object, unless that would change what it says', async (t) => {
  const { kitbag, bot } = await setUp(t);
  const page = await open(kitbag);
  const args = '{"rows":[{"city":"Oslo","tags":["cold"]}],"ids":[12345678901234567890],"text":"[1,2]"}';
  const params = `{"name":"mcp__notes__write","arguments":${args}}`;
  const headers = { accept: 'application/json, text/event-stream' };
  const post = (body, more) =>
    kitbag.request('POST', '/mcp', body, { token: bot.token, headers: { ...headers, ...more } });
  const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  const session = (await post({ jsonrpc: '2.0', id: 1, method: 'initialize', params: hello })).headers[
    'mcp-session-id'
  ];
  const call = post(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":${params}}`, { 'mcp-session-id': session });

  const card = await openCard(page);
  await see(card, 'Oslo');
  const values = await card.getByRole('definition').allInnerTexts();
  assert.deepEqual(values.map((value) => value.replace(/\s+/g, ' ').trim()).sort(), [
    '[1,2]',
    '[12345678901234567890]',
    'city: Oslo tags: cold',
  ]);
  await checkScreen(page, 'card-outline');
  await button(card, 'Deny').click();
  await call;
});

test('long and non-Latin names fit the smallest window', async (t) => {
  const kitbag = await startKitbag(t);
  const names = [
    'Ω'.repeat(60),
    'مساعد الملاحظات اليومية',
    'Заметки и очень длинное название для проверки ширины',
    'メモ帳',
  ];
  const tools = Array.from({ length: 120 }, (_, n) => ({ name: `tool_${n}_${'long'.repeat(20)}`, does: 'echo' }));
  const servers = [await kitbag.connectServer('first', { ...stdioFixture(t, { tools }).definition, title: names[0] })];
  for (let n = 1; n < 10; n += 1) {
    servers.push(
      await kitbag.addServer(`s${n}`, { transport: 'stdio', command: 'absent-mcp', title: names[n] ?? `Notes ${n}` }),
    );
  }
  await kitbag.testServer(servers[2]);
  for (const name of names) await kitbag.addBot(name, { servers: [servers[0]] });
  const page = await open(kitbag);

  await link(page, names[0]).waitFor();
  assert.match(
    await page.getByRole('region', { name: 'Your abilities' }).getByRole('listitem').first().innerText(),
    /Not working/,
  );
  await checkScreen(page, 'abilities-full');
  await visit(page, 'Abilities', names[2]);
  await checkScreen(page, 'ability-failing');
  await visit(page, 'Abilities', names[0]);
  await page.getByRole('searchbox', { name: 'Search tools' }).fill('tool_11');
  await see(page, 'Tool 119');
  await checkScreen(page, 'ability-long');
  await visit(page, 'Bots');
  await link(page, names[1]).waitFor();
  await checkScreen(page, 'bots-full');
});
