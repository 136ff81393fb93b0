// Kitbag's interface in the system's Chromium, and the steps that the tests share.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { defer } from '../support/cleanup.mjs';
import { PATIENCE_MS } from '../support/wait.mjs';

export const CHROMIUM = '/usr/bin/chromium';

/** A folder for pictures of each checked screen, and of where each test ends. */
const PICTURES = process.env.KITBAG_PICTURES;
const SMALLEST_WINDOW = { width: 800, height: 600 };
const WCAG_22_AA = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];

/** Gives `open(kitbag, options)`, which opens a page by a fresh link. `options` are a Playwright context's. */
export async function launchBrowser(scope) {
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  defer(scope, () => browser.close());

  return async function open(kitbag, options) {
    const defaults = { viewport: SMALLEST_WINDOW, reducedMotion: 'reduce', locale: 'en-US' };
    const context = await browser.newContext({ ...defaults, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    // Playwright drops an error's cause, which is where React puts the fault that it has recovered from.
    await page.exposeFunction('reportCause', (cause) => faults.push(`caused by ${cause}`));
    await page.addInitScript(() =>
      window.addEventListener('error', ({ error }) => error?.cause && window.reportCause(error.cause.stack)),
    );
    page.on('console', (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    defer(kitbag.scope, async () => {
      await takePicture(page, `end of ${kitbag.scope.name}`);
      await context.close();
      assert.deepEqual(faults, []);
    });
    await page.goto((await kitbag.post('/api/links')).url);
    await heading(page, 'Give your bots new abilities').waitFor();
    return page;
  };
}

async function takePicture(page, name) {
  if (PICTURES) await page.screenshot({ path: join(PICTURES, `${name}.png`) });
}

const byRole = (role) => (within, name) => within.getByRole(role, { name, exact: true });
export const [button, checkbox, dialog, group, heading, link, radio, region, select, textbox] = [
  ...['button', 'checkbox', 'dialog', 'group', 'heading', 'link', 'radio', 'region', 'combobox', 'textbox'].map(byRole),
];

/** Resolves once the text shows. A string may be part of a longer one. */
export const see = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();
export const gone = (locator) => locator.waitFor({ state: 'hidden' });

/** Opens one of the sidebar's screens, then the ability or bot of the given name. */
export async function visit(page, screen, name) {
  await link(page.getByRole('navigation', { name: 'Screens' }), screen).click();
  if (name) await link(page.getByRole('main'), name).click();
}

export const pasteBox = (page) => textbox(page, 'Paste from a README');

/** Pastes a server's definition as a README would give it. */
export function pasteServer(page, name, definition) {
  return pasteBox(page).fill(JSON.stringify({ mcpServers: { [name]: { ...definition, transport: undefined } } }));
}

export async function openCard(page) {
  await button(page, /^\d+ waiting/).click();
  return page.getByRole('dialog');
}

export const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);

/** Presses Tab until the element has the focus. */
export async function tabTo(page, locator) {
  await locator.waitFor();
  for (let presses = 0; presses < 40; presses += 1) {
    if (await isFocused(locator)) return;
    await page.keyboard.press('Tab');
  }
  assert.fail(`Tab never reaches ${locator}`);
}

/** Asserts that the screen meets WCAG 2.2 AA in both themes, and fits the window's width. */
export async function checkScreen(page, name) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    await takePicture(page, `${name}-${colorScheme}`);
    const { violations } = await page.evaluate(
      // React Aria's hidden log keeps, for some seconds, announcements of buttons that have since gone.
      (runOnly) => window.axe.run({ exclude: '[data-live-announcer]' }, { runOnly, resultTypes: ['violations'] }),
      WCAG_22_AA,
    );
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(found, [], `${name}, ${colorScheme}`);
  }
  const overflow = await page.evaluate(() => {
    const { scrollWidth, clientWidth } = document.querySelector('main');
    return scrollWidth - clientWidth;
  });
  assert.ok(overflow <= 0, `${name} is ${overflow} pixels too wide`);
}
