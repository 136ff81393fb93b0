// Puts calls straight into the activity record, for the ages and numbers that a test cannot wait for.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './wait.mjs';

export const DAY_MS = 24 * 60 * 60 * 1000;

const RUN_SQL = `
import json, sqlite3, sys
with sqlite3.connect(sys.argv[1], timeout=30) as database:
    script, query = json.load(sys.stdin)
    database.executescript(script)
    print(json.dumps(database.execute(query).fetchall()))`;

/** Runs `script`, and gives the rows of `query`. */
export function inRecord(kitbag, { script = '', query = 'SELECT 1' }) {
  const options = { input: JSON.stringify([script, query]), encoding: 'utf8' };
  return JSON.parse(execFileSync('python3', ['-c', RUN_SQL, join(kitbag.home, 'activity.db')], options));
}

const USUAL = {
  bot_id: 'b1',
  bot_name: 'Writer',
  server: 'notes',
  tool: 'echo',
  name: 'mcp__notes__echo',
  status: 'ok',
};

/** SQL that adds calls, oldest first. Each names the columns that matter to it, and `arguments` is JSON text. */
export function adding(calls) {
  const literal = (value) =>
    typeof value === 'number' ? value : `CAST(x'${Buffer.from(value).toString('hex')}' AS TEXT)`;
  const statements = calls.map((call) => {
    const row = { started_at: Date.now(), ...USUAL, duration_ms: 3, arguments: '{}', ...call };
    return `INSERT INTO calls (${Object.keys(row)}) VALUES (${Object.values(row).map(literal)});`;
  });
  return `BEGIN; ${statements.join('\n')} COMMIT;`;
}

/** Restarts Kitbag with these calls added. */
export async function addCalls(kitbag, calls) {
  await kitbag.stop();
  inRecord(kitbag, { script: adding(calls) });
  await kitbag.start();
}

export function isIndexed(kitbag) {
  const query = 'SELECT (SELECT MAX(id) FROM call_terms_docsize) = (SELECT MAX(id) FROM calls)';
  return inRecord(kitbag, { query })[0][0] === 1;
}

/** Resolves once Kitbag, which does so when it is quiet, has indexed every call. */
export function indexed(kitbag) {
  return until('the record to be indexed', () => sleep(500).then(() => isIndexed(kitbag)));
}
