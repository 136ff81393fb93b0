import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { startKitbag } from '../support/kitbag.mjs';
import { DAY_MS, addCalls } from '../support/record.mjs';
import { button, checkScreen, dialog, launchBrowser, link, see, select, visit } from './page.mjs';

const open = await launchBrowser({ after });

/** Its days begin at a quarter past the hour in UTC. */
const ZONE = { timezoneId: 'Asia/Kathmandu', offsetMs: 5.75 * 60 * 60 * 1000 };
const dayName = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: ZONE.timezoneId });

async function openActivity(t, calls) {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  await addCalls(kitbag, calls);
  const page = await open(kitbag, { timezoneId: ZONE.timezoneId });
  await visit(page, 'Activity');
  return page;
}

const chart = (page, name) => page.getByRole('figure', { name, exact: true });

async function figures(page) {
  const rows = await page.getByRole('table', { name: 'Calls over time' }).locator('tbody tr').all();
  return Promise.all(rows.map((row) => row.locator('th, td').allTextContents()));
}

test("the chart counts calls and failures by the person's own days, and follows the filters", async (t) => {
  const midnight = Math.floor(Date.now() / DAY_MS - 3) * DAY_MS - ZONE.offsetMs;
  const page = await openActivity(t, [
    { started_at: midnight - 40 * DAY_MS },
    { started_at: midnight - 1 },
    { started_at: midnight },
    { started_at: midnight + 1, status: 'error' },
    { started_at: midnight + 2 * DAY_MS, status: 'denied' },
    { started_at: Date.now() - 60_000, status: 'error', result: '東京' },
  ]);
  await chart(page, '5 calls 2 failed in the last 30 days').waitFor();
  assert.deepEqual((await figures(page)).slice(0, 2), [
    [dayName.format(midnight - 1), '1', '0'],
    [dayName.format(midnight), '2', '1'],
  ]);
  await checkScreen(page, 'activity-chart');

  await select(page, 'Outcome').selectOption('Failed');
  await chart(page, '2 calls 2 failed in the last 30 days').waitFor();
  await page.getByRole('searchbox', { name: 'Search activity' }).fill('東京');
  await chart(page, '1 call 1 failed in the last 24 hours').waitFor();
});

test('a search that is too slow for one answer carries on by itself, to the oldest call', async (t) => {
  // Ids this far apart take the index many answers to get through.
  const page = await openActivity(t, [{ arguments: '{"fruit":"quince"}' }, { id: 2 ** 29 }]);
  const cursors = [];
  page.on('request', (request) => cursors.push(new URL(request.url()).searchParams.get('cursor')));
  await page.getByRole('searchbox', { name: 'Search activity' }).fill('quince');
  await chart(page, '1 call 0 failed in the last 24 hours').waitFor();
  await see(page.getByRole('list', { name: 'Calls' }), 'quince');
  assert.ok(cursors.some(Boolean));
});

test('Export saves the calls that match, and the screen says how long calls are kept', async (t) => {
  const page = await openActivity(t, [{ result: 'Apples' }, { result: 'Pears', status: 'error' }]);
  await select(page, 'Outcome').selectOption('Failed');
  await button(page, 'Export').click();
  const box = dialog(page, 'Export activity');
  const saved = async (ending) => readFileSync(await box.getByText(ending).innerText(), 'utf8');
  await button(box, 'For a spreadsheet (CSV)').click();
  assert.match(await saved(/^\/.*\.csv$/), /^\ufeffid,.*\r\n2,.*"Pears"\r\n$/);
  await checkScreen(page, 'activity-export');
  await button(box, 'For a program (JSON)').click();
  assert.deepEqual(
    JSON.parse(await saved(/^\/.*\.json$/)).map(({ result }) => result),
    ['Pears'],
  );
  await page.keyboard.press('Escape');

  await see(page, 'Calls are kept for 90 days.');
  await link(page, 'Change this').click();
  await see(page, 'Days to keep activity');
});

test("a call's row shows the text that its first argument opens with, and no JSON", async (t) => {
  const page = await openActivity(t, [{ arguments: '{"entities":[{"name":"Train home","kind":"journey"}]}' }]);
  await page.getByRole('button', { name: /· Train home Done/ }).waitFor();
});
