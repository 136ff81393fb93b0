// The screens with as many abilities and tools as Kitbag allows.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { httpFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { until } from '../support/wait.mjs';
import { button, checkbox, checkScreen, heading, isFocused, launchBrowser, link, see, visit } from './page.mjs';

const open = await launchBrowser({ after });

/** Some times what a screen of one page needs, and far fewer than a row for each ability would. */
const MOST_ELEMENTS = 600;

test('with 1,000 abilities and 10,000 tools, each screen draws one page and finds any of them', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const entries = Array.from({ length: 999 }, (_, n) => [`notes-${n + 1}`, { command: 'notes-mcp' }]);
  kitbag.writeConfig({ mcpServers: Object.fromEntries(entries) });
  const tools = Array.from({ length: 10_000 }, (_, n) => ({ name: `read_page_${n}` }));
  const wiki = await kitbag.connectServer('wiki', (await httpFixture(t, { tools })).definition);
  await kitbag.addBot('Writer', { servers: [wiki] });
  const page = await open(kitbag);
  const search = (noun, text) => page.getByRole('searchbox', { name: `Search ${noun}` }).fill(text);
  const assertOnePage = async (shown) => {
    await shown.waitFor();
    const drawn = await page.locator('main *').filter({ visible: true }).count();
    assert.ok(drawn < MOST_ELEMENTS, `${drawn} elements are drawn`);
  };

  await assertOnePage(link(page, 'notes-25'));
  await checkScreen(page, 'abilities-many');
  await button(page, /^Show more/).press('Enter');
  assert.ok(await isFocused(link(page, 'notes-26')));
  await page.keyboard.press('Enter');
  await heading(page, 'notes-26').waitFor();
  await link(page, 'Back to Abilities').click();
  await until('the row that was open to have the focus', () => isFocused(link(page, 'notes-26')));

  await search('abilities', 'diary');
  await see(page, 'No abilities match');
  await search('abilities', 'WIKI');
  await link(page, 'wiki').click();
  await assertOnePage(button(page, /^Read page 0/));
  await search('tools', '9999 read');
  await button(page, /^Read page 9999/).waitFor();

  await visit(page, 'Bots', 'Writer');
  await button(page, 'Choose tools for wiki').click();
  await assertOnePage(checkbox(page, 'Read page 0'));
  await checkScreen(page, 'bot-many');
  await search('abilities', 'notes-999');
  await checkbox(page, 'notes-999').waitFor();
});
