import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertFields, userServers } from '../api/setup.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { button, checkbox, checkScreen, heading, launchBrowser, pasteBox, see } from './page.mjs';

const open = await launchBrowser({ after });

test('pasted text gets only the access that the person ticks, and keeps its own limits', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const [cwd, wanted, unwanted] = [1, 2, 3].map(() => scratchFolder(t));
  const access = { folders: [wanted, unwanted], network: false, full: true };
  const notes = { ...stdioFixture(t).definition, name: 'notes', cwd, access, timeout_seconds: 90 };
  const page = await open(kitbag);
  await pasteBox(page).fill(JSON.stringify({ mcpServers: { notes } }));

  await see(page, 'The text asks for more.');
  assert.equal(await checkbox(page, 'Give it full access to this computer').isChecked(), false);
  await checkbox(page, `Let it run in ${cwd}, and read and change that folder`).check();
  await checkbox(page, `Let it read and change ${wanted}`).check();
  await checkScreen(page, 'asked-access');
  await button(page, 'Connect').click();
  await heading(page, 'notes is connected').waitFor();

  const granted = { folders: [wanted], network: false, full: false };
  assertFields((await userServers(kitbag))[0], { cwd, access: granted, timeout_secs: 90 });
});
