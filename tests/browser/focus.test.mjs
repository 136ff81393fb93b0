// Where the keyboard carries on from, and that nothing moves away from a click.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setUp, startCall, WRITE } from '../api/setup.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { until } from '../support/wait.mjs';
import {
  button,
  heading,
  isFocused,
  launchBrowser,
  link,
  pasteBox,
  pasteServer,
  see,
  tabTo,
  textbox,
} from './page.mjs';

const open = await launchBrowser({ after });

const focusReaches = (locator) => until(`the focus to reach ${locator}`, () => isFocused(locator));

test('the focus shows on every control, and lands on something after a screen, a dialog or a removal', async (t) => {
  const { kitbag, client } = await setUp(t);
  const page = await open(kitbag);
  const press = async (locator) => {
    await tabTo(page, locator);
    await page.keyboard.press('Enter');
  };

  await press(link(page, 'Bots'));
  await focusReaches(heading(page, 'Bots'));
  await press(link(page, 'writer'));
  await focusReaches(heading(page, 'writer'));

  await press(button(page, 'Rename'));
  await focusReaches(textbox(page, 'Name'));
  await page.keyboard.press('Escape');
  await focusReaches(button(page, 'Rename'));

  // The badge that opened the card is gone once the card is answered.
  const call = startCall(client, WRITE);
  await press(button(page, /^1 waiting/));
  await press(button(page, 'Always allow'));
  await call;
  await focusReaches(heading(page, 'writer'));

  await press(button(page, 'Withdraw Write'));
  await focusReaches(heading(page, 'Allowed without asking'));

  await heading(page, 'writer').focus();
  do {
    await page.keyboard.press('Tab');
    const { outline, html } = await page.evaluate(() => ({
      outline: getComputedStyle(document.activeElement).outlineStyle,
      html: document.activeElement.outerHTML,
    }));
    assert.equal(outline, 'solid', html);
  } while (!(await isFocused(button(page, 'Choose a model'))));
});

/** Keeps the page from its answers on a route, until the returned function is called. */
async function holdBack(page, route) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(route, (request) => released.then(() => request.continue()));
  return release;
}

test('a button is not drawn before what would push it down the page', async (t) => {
  const page = await open(await startKitbag(t, { keychain: 'no-bus' }));
  const assertWaits = async (name, release) => {
    assert.equal(await button(page, name).count(), 0);
    release();
    await button(page, name).waitFor();
  };

  const sendTiles = await holdBack(page, '**/api/mcp/tiles');
  await page.reload();
  await pasteBox(page).waitFor();
  await assertWaits('Search', sendTiles);

  const sendReach = await holdBack(page, '**/api/mcp/reach');
  await pasteServer(page, 'notes', stdioFixture(t).definition);
  await see(page, 'Runs on this computer');
  await assertWaits('Connect', sendReach);

  const sendApps = await holdBack(page, '**/api/apps');
  await button(page, 'Connect').click();
  await heading(page, 'notes is connected').waitFor();
  await assertWaits('Done', sendApps);
});
