import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startKitbag } from '../support/kitbag.mjs';
import { heading, launchBrowser, pasteBox, see } from './page.mjs';

const open = await launchBrowser({ after });

test('a very long paste is read to its end though only its start is shown, and the next replaces it', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const page = await open(kitbag, { permissions: ['clipboard-write'] });
  async function paste(text) {
    await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await pasteBox(page).press('Control+V');
  }
  const snippet = (name) => JSON.stringify({ mcpServers: { [name]: { command: 'notes-server' } } });

  await paste(`${'Some words.\n'.repeat(10_000)}\n\`\`\`json\n${snippet('Diary')}\n\`\`\`\n`);
  await heading(page, 'Diary').waitFor();
  await see(page, 'Only the start of this long text is shown.');
  assert.match(await pasteBox(page).inputValue(), /^Some words\.[^{]*…$/);

  await paste(snippet('Notebook'));
  await heading(page, 'Notebook').waitFor();
  assert.equal(await pasteBox(page).inputValue(), snippet('Notebook'));
});
