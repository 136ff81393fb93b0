import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { seededRandom } from '../resilience/setup.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { ROOT } from '../support/paths.mjs';
import { DAY_MS, addCalls, adding, inRecord, indexed } from '../support/record.mjs';
import { until } from '../support/wait.mjs';

const QUARTER_MS = 15 * 60 * 1000;
const start = (t) => startKitbag(t, { keychain: 'no-bus' });
const found = async (kitbag, filter) => (await kitbag.recordedCalls(0, filter)).map(({ result }) => result);
const counts = (kitbag, filter) => kitbag.get(`/api/activity/counts?${new URLSearchParams(filter)}`);
const total = ({ slots }) => slots.reduce((sum, { calls }) => sum + calls, 0);

function slotsOf(calls) {
  const slots = new Map();
  for (const { started_at, status } of calls) {
    const start = started_at - (started_at % QUARTER_MS);
    const { calls = 0, failures = 0 } = slots.get(start) ?? {};
    slots.set(start, { start, calls: calls + 1, failures: failures + Number(status === 'error') });
  }
  return [...slots.values()];
}

test('any search and filter finds and counts what reading every call would, indexed or not', async (t) => {
  const random = seededRandom(7);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const word = (longest) =>
    Array.from({ length: 1 + Math.floor(random() * longest) }, () => pick([...'xYzZ7Éé東京😀"\\*-\0'])).join('');
  const [bot_id, server, status] = [
    ['b1', 'B1', 'b2'],
    ['notes', 'my-notes'],
    ['ok', 'error', 'denied'],
  ];
  const begun = Date.now() - DAY_MS;
  const calls = Array.from({ length: 300 }, (_, index) => ({
    // Far apart, as the index is asked about one span of ids at a time.
    id: (index + 1) * 1024,
    started_at: begun + index * 60_000,
    bot_id: pick(bot_id),
    server: pick(server),
    status: pick(status),
    result: `${word(12)} ${word(12)}`,
  }));
  const kitbag = await start(t);
  await addCalls(kitbag, calls.slice(0, 200));
  await indexed(kitbag);
  // A call that still runs keeps those after it out of the index.
  const running = { id: calls[200].id - 1, started_at: calls[200].started_at, status: 'running', result: '' };
  inRecord(kitbag, { script: adding([running, ...calls.slice(200)]) });
  calls.splice(200, 0, { ...running, bot_id: 'b1', server: 'notes' });

  for (let round = 0; round < 150; round += 1) {
    const columns = Object.entries({ bot_id, server, status }).filter(() => random() < 0.3);
    const filter = Object.fromEntries(columns.map(([name, values]) => [name, pick(values)]));
    const words = Array.from({ length: pick([0, 1, 1, 2]) }, () => word(4));
    const wanted = calls
      .filter((call) => Object.entries(filter).every(([name, value]) => call[name] === value))
      .filter(({ result }) => words.every((sought) => result.toLowerCase().includes(sought.toLowerCase())));
    filter.search = words.join(' ');

    const results = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await kitbag.get(
        `/api/activity?${new URLSearchParams({ ...filter, cursor, limit: 70, quick: round % 2 === 0 })}`,
      );
      results.unshift(...page.items.map(({ result }) => result).reverse());
      cursor = page.next_cursor;
    }
    assert.deepEqual(
      results,
      wanted.map(({ result }) => result),
      JSON.stringify(filter),
    );
    assert.deepEqual(await counts(kitbag, filter), { slots: slotsOf(wanted), complete: true }, JSON.stringify(filter));
  }
});

test('a record from before the present index opens whole, and is searched as its screen shows it', async (t) => {
  const kitbag = await start(t);
  await kitbag.stop();
  for (const file of kitbag.files().filter((path) => path.includes('activity.db'))) rmSync(file);
  const firstSchema = readFileSync(join(ROOT, 'src-tauri/crates/core/migrations/activity/01.sql'), 'utf8');
  const calls = [
    { arguments: String.raw`{"city":"\u6771\u4eac"}`, result: 'escaped' },
    { arguments: String.raw`{"path":"C:\\Users\\me"}`, result: 'path' },
    { result: 'ΟΔΟΣΤΡΩΜΑ' },
  ];
  const oldIndex = 'INSERT INTO call_text (rowid, text) SELECT id, result FROM calls';
  // Python's SQLite may be too old for that option.
  const schema = firstSchema.replace('contentless_delete = 1,', '');
  inRecord(kitbag, { script: `${schema} ${adding(calls)} ${oldIndex}; PRAGMA user_version = 1` });
  await kitbag.start();
  await indexed(kitbag);

  assert.deepEqual(await found(kitbag), ['ΟΔΟΣΤΡΩΜΑ', 'path', 'escaped']);
  assert.deepEqual(await found(kitbag, { search: '東京' }), ['escaped']);
  assert.deepEqual(await found(kitbag, { search: String.raw`c:\users` }), ['path']);
  assert.deepEqual(await found(kitbag, { search: 'ΟΔΟΣ' }), ['ΟΔΟΣΤΡΩΜΑ']);
  assert.deepEqual(await found(kitbag, { search: `${'long'.repeat(40)} `.repeat(40) }), []);
  assert.equal(total(await counts(kitbag)), 3);
});

test('calls are kept for 90 days, or as long as the person says, and go when their time comes', async (t) => {
  const kitbag = await start(t);
  const aged = (days) => ({ started_at: Date.now() - days * DAY_MS, result: `aged ${days}` });
  const remain = (...ages) =>
    until(`only calls aged ${ages} to remain`, async () => {
      return `${await found(kitbag, { search: 'aged' })}` === `${ages.map((days) => `aged ${days}`)}`;
    });
  await addCalls(kitbag, [aged(91), aged(89), aged(8), aged(6)]);
  await remain(6, 8, 89);
  await indexed(kitbag);
  assert.equal(total(await counts(kitbag)), 2);

  await kitbag.put('/api/settings', { ...(await kitbag.get('/api/settings')), keep_activity_days: 7 });
  await remain(6);
  assert.equal(total(await counts(kitbag)), 1);

  await kitbag.stop();
  inRecord(kitbag, { script: `UPDATE calls SET started_at = ${Date.now() - 7 * DAY_MS + 4000}` });
  await kitbag.start();
  await remain();
});

test('a search that matches more than 5,000 calls counts the newest, and says so', async (t) => {
  const kitbag = await start(t);
  await addCalls(kitbag, [{ result: 'one' }, ...Array(5000).fill({ result: 'one more' })]);
  const summary = (counted) => [total(counted), counted.complete];
  assert.deepEqual(summary(await counts(kitbag)), [5001, true]);
  assert.deepEqual(summary(await counts(kitbag, { search: 'more' })), [5000, true]);
  assert.deepEqual(summary(await counts(kitbag, { search: 'one' })), [5000, false]);
});

test('two settings that are changed at once are both kept', async (t) => {
  const own = await start(t);
  for (let days = 100; days < 110; days++) {
    const changes = [{ keep_activity_days: days }, { client_metadata_url: `https://example.com/${days}` }];
    await Promise.all(changes.map((change) => own.put('/api/settings', change)));
    const { keep_activity_days, client_metadata_url } = await own.get('/api/settings');
    assert.deepEqual([{ keep_activity_days }, { client_metadata_url }], changes);
  }
});
