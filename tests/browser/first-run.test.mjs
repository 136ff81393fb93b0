// From the first launch to a bot's first tool call.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { after, test } from 'node:test';
import { appFile } from '../apps/setup.mjs';
import { startMirror } from '../runtimes/mirror.mjs';
import { prepareComputer } from '../runtimes/setup.mjs';
import { callForText, connectOverBridge } from '../support/clients.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { button, checkbox, checkScreen, heading, isFocused, launchBrowser, link, see, visit } from './page.mjs';

const open = await launchBrowser({ after });

/** A download and an install come before it. */
const LONG_WAIT = { timeout: 180_000 };

/** Resolves with a function that gives each kind of input that the page has had since. */
async function recordInput(page) {
  const input = await page.evaluateHandle(() => {
    const seen = [];
    for (const type of ['pointerdown', 'keydown', 'beforeinput', 'paste']) {
      addEventListener(type, () => seen.push(type), { capture: true });
    }
    return seen;
  });
  return () => input.jsonValue();
}

test('on a computer without Node, five clicks and no typing lead to an app’s first tool call', async (t) => {
  const { kitbag } = await prepareComputer(t, { mirror: await startMirror(t) });
  await kitbag.start();
  const settings = appFile(t, kitbag, 'claude-desktop', {});
  const page = await open(kitbag);
  const input = await recordInput(page);

  await button(page, /^Set up Memory/).click();
  await button(page, 'Connect').click();
  await button(page, /^Install Node\.js/).waitFor();
  await checkScreen(page, 'first-run-node');
  await button(page, /^Install Node\.js/).click();
  await heading(page, 'Memory is connected').waitFor(LONG_WAIT);
  await see(page, 'A tick adds Kitbag to its settings');
  assert.equal(settings.read(), '{}');
  await checkbox(page, 'Claude Desktop').click();
  await see(page, 'Quit Claude Desktop and open it again');
  assert.ok(await isFocused(checkbox(page, 'Claude Desktop')));
  await checkScreen(page, 'first-run-ticked');
  await button(page, 'Done').click();
  await link(page, 'Memory').waitFor();

  // What the app does when it is opened again.
  const { command, args, env } = JSON.parse(settings.read()).mcpServers.kitbag;
  const launch = { command, args, env: { HOME: kitbag.userHome, PATH: kitbag.env.PATH, ...env } };
  const app = await connectOverBridge(kitbag, {}, { launch });
  assert.deepEqual(JSON.parse(await callForText(app, 'mcp__memory__read_graph')), { entities: [], relations: [] });

  assert.deepEqual(await input(), Array(5).fill('pointerdown'));
  assert.ok(existsSync(`${settings.path}.kitbag-backup`));
});

test('an app that cannot be linked says why, and is left unticked and unchanged', async (t) => {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  await kitbag.connectServer('notes', stdioFixture(t).definition);
  const settings = appFile(t, kitbag, 'cursor', {});
  const page = await open(kitbag);
  await see(page, 'Not ticked for any bot');
  await visit(page, 'Abilities', 'notes');
  await checkbox(page, 'Cursor').waitFor();
  assert.equal(await checkbox(page, 'Zed').count(), 0);

  settings.write('{');
  await checkbox(page, 'Cursor').click();
  await see(page.getByRole('alert'), 'has a mistake at line 1');
  await checkbox(page, 'Cursor').and(page.locator(':not(:checked)')).waitFor();
  assert.deepEqual([settings.read(), await kitbag.get('/api/bots')], ['{', []]);
});
