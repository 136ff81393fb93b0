// The sandbox as the person meets it.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { button, checkbox, checkScreen, launchBrowser, pasteServer, region, see, visit } from '../browser/page.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { plant, startingWith } from './setup.mjs';

const open = await launchBrowser({ after });

test('a preview says what a server can reach, and one click lets a stopped one through', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  const ledger = plant(kitbag.userHome, 'Accounts/ledger.csv');
  const page = await open(kitbag, { viewport: { width: 1000, height: 900 } });

  await pasteServer(page, 'boxed', { command: 'docker', args: ['run', '-i', 'some/image'] });
  await see(page, 'works only with full access');
  await checkScreen(page, 'sandbox-needs-full-access');
  await checkbox(page, 'Give it full access to this computer').check();
  await see(page, 'It has full access to this computer');

  await pasteServer(page, 'slips', { command: 'notes-mcp', args: ['~/Valut', '--db', '~/Dta/notes.db'] });
  await see(page, `There is no folder ${join(kitbag.userHome, 'Valut')}`);
  await see(page, 'Dta, which is not there yet and will start out empty');

  // The choice was for that server, and does not pass to the next paste.
  await pasteServer(page, 'ledger', startingWith(t, `fs.readFileSync(${JSON.stringify(ledger)})`));
  await see(page, 'Your other files and your saved passwords are closed to it.');
  await button(page, 'Connect').click();
  await see(page, `tried to use ${ledger}`);
  await checkScreen(page, 'sandbox-blocked');
  await button(page, 'Allow this folder').click();
  await button(page, 'Done').click();

  await visit(page, 'Abilities', 'ledger');
  const reach = region(page, 'What it can reach');
  await see(reach, `It can read and change ${join(ledger, '..')}`);
  await checkbox(reach, 'Let it use the internet').uncheck();
  await see(reach, 'It cannot use the internet.');
  await checkScreen(page, 'sandbox-settings');
  const { access } = (await kitbag.get('/api/mcp/servers')).find(({ name }) => name === 'ledger');
  assert.deepEqual(access, { folders: [join(ledger, '..')], network: false, full: false });
});
