import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { test } from 'node:test';
import { Terminal, kitbag } from '../cli/setup.mjs';
import { callForText, connectOverHttp } from '../support/clients.mjs';
import { openRequest } from '../support/http.mjs';
import { assertProblem } from '../support/kitbag.mjs';
import { addCalls } from '../support/record.mjs';
import { WRITE, assertFields, fileMode, setUp } from './setup.mjs';

const FORMULAS = ['=1+1', '+1', '-1+1', '@SUM(A1)', '＝1+1'];
const NUMBERS = ['007', '12345678901234567890', '1e5', '2027-01-04'];
const HIDDEN_FORMULAS = [' =1+1', 'a;=1+1', 'a\n=1+1', 'a\t=1+1', 'a;"=1+1', '\r=1+1'];
const PLAIN = ['東京 😀 café', 'say "hi", then\r\nleave', 'a=b', '3 files', '\u001b]0;title\u0007'];

await addCalls(kitbag, [
  ...[...FORMULAS, ...NUMBERS, ...HIDDEN_FORMULAS, ...PLAIN].map((result) => ({ result, server: 'odd' })),
  { server: 'names', bot_name: '=bot', tool: '@tool', status: 'error', started_at: Date.now() - 60_000 },
  { server: 'long', arguments: `{"id":12345678901234567890,"text":"${'😀'.repeat(20_000)}"}` },
]);

function startExport({ url, token }, query) {
  return openRequest(`${url}/api/activity/export?${query}`, { headers: { authorization: `Bearer ${token}` } });
}

/** With its byte order mark, which a text decoder would drop. */
const exported = async (query) => (await buffer(await startExport(kitbag, query))).toString();

/** As Python's own reader parses it. */
function rowsOf(csv, delimiter = ',') {
  const read = `import csv, json, sys
print(json.dumps(list(csv.reader(open(0, encoding='utf-8-sig', newline=''), delimiter=sys.argv[1]))))`;
  return JSON.parse(execFileSync('python3', ['-c', read, delimiter], { input: csv }));
}

test('in CSV, text that a spreadsheet would run or change is marked as text, and other text is as it was', async () => {
  const csv = await exported('format=csv&server=odd');
  assert.ok(csv.startsWith('\ufeffid,time,bot,server,tool,status,duration_ms,arguments,result\r\n'));
  const results = rowsOf(csv)
    .slice(1)
    .map((row) => row[8])
    .reverse();
  assert.deepEqual(
    results.slice(0, FORMULAS.length + NUMBERS.length),
    [...FORMULAS, ...NUMBERS].map((text) => `'${text}`),
  );
  assert.deepEqual(results.slice(-PLAIN.length), PLAIN);
  for (const delimiter of [',', ';', '\t']) {
    assert.deepEqual(
      rowsOf(csv, delimiter)
        .flat()
        .filter((cell) => /^\s*[=+\-@＝]/.test(cell)),
      [],
      delimiter,
    );
  }

  const [, [, time, ...cells]] = rowsOf(await exported('format=csv&status=error'));
  assert.deepEqual(cells, ["'=bot", 'names', "'@tool", 'error', '3', '{}', '']);
  assert.match(time, /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);
  const [, long] = rowsOf(await exported('format=csv&server=long'));
  assert.ok(long[7].endsWith('😀…') && long[7].length <= 32_767);
});

test('JSON holds each call exactly as the record does', async () => {
  const text = await exported('format=json');
  assert.deepEqual(JSON.parse(text), (await kitbag.get('/api/activity')).items);
  assert.ok(text.includes('{"id":12345678901234567890,'));
  assert.deepEqual(JSON.parse(await exported('format=json&search=nowhere')), []);
  assertProblem(await kitbag.request('GET', '/api/activity/export?format=xml'), 400);
});

test('a saved export is private, and replaces no earlier one', async () => {
  const save = async () => (await kitbag.post('/api/activity/export?format=csv&server=odd')).file;
  const files = [await save(), await save()];
  assert.deepEqual(
    files.map((file) => basename(file)),
    ['kitbag-activity.csv', 'kitbag-activity-2.csv'],
  );
  assert.equal(readFileSync(files[1], 'utf8'), await exported('format=csv&server=odd'));
  assert.equal(fileMode(files[0]), 0o600);
});

test('the command writes an export to a pipe, and saves it rather than print it in a terminal', async (t) => {
  const piped = await kitbag.command('activity', '東京', '--export', 'csv');
  assert.equal(piped.stdout, await exported(`format=csv&search=${encodeURIComponent('東京')}`));
  assert.equal(rowsOf(piped.stdout).length, 2);

  const terminal = new Terminal(t, 'kitbag activity --server odd --export json');
  const [, file] = await terminal.shows(/Saved as (\S+\.json)/);
  assert.equal(readFileSync(file, 'utf8'), await exported('format=json&server=odd'));
});

test('a long export that nobody reads holds up no call, and then gives each earlier call once', async (t) => {
  const { kitbag, bot } = await setUp(t, { mode: 'never_ask' });
  const length = 4000;
  await addCalls(kitbag, Array(length).fill({ result: 'words '.repeat(600) }));
  const unread = await startExport(kitbag, 'format=json');

  assert.equal(await callForText(await connectOverHttp(kitbag, bot), WRITE, { text: 'meanwhile' }), 'meanwhile');
  assertFields((await kitbag.recordedCalls(1))[0], { result: 'meanwhile' });
  const ids = (await json(unread)).map(({ id }) => Number(id));
  assert.deepEqual(
    ids,
    Array.from({ length }, (_, index) => length - index),
  );
});
