// What a newer release has written is refused, and stays as it is to the byte.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { callForText, connectOverHttp } from '../support/clients.mjs';
import { assertProblem } from '../support/kitbag.mjs';
import { PYTHON } from '../support/paths.mjs';
import { THIS_RELEASE, describeHome, restore } from './setup.mjs';

/** After a crash, the new version is only in the database's log. */
const ENDINGS = { quit: 'database.close()', crashed: 'os._exit(0)' };

function upgrade(file, ending) {
  const script = `import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.executescript("CREATE TABLE novelties (id); PRAGMA user_version = 1000")
${ending}`;
  execFileSync(PYTHON, ['-c', script, file]);
}

/** Of each file that holds data. SQLite makes its `-shm` files afresh from the others. */
function digests(kitbag) {
  const files = kitbag.files().filter((file) => !file.endsWith('-shm') && readFileSync(file).length > 0);
  const digest = (file) => createHash('sha256').update(readFileSync(file)).digest('hex');
  return Object.fromEntries(files.map((file) => [basename(file), digest(file)]));
}

async function assertRefused(kitbag, name) {
  const before = digests(kitbag);
  const { code, stderr } = await kitbag.command('serve', '--port', '0');
  assert.notEqual(code, 0);
  assert.match(stderr, new RegExp(`${name} was written by a newer Kitbag[^]*Update Kitbag`));
  assert.deepEqual(digests(kitbag), before);
}

for (const name of ['kitbag.db', 'activity.db']) {
  for (const [how, ending] of Object.entries(ENDINGS)) {
    test(`${name} of a newer Kitbag that ${how} stops the start, and no file changes`, async (t) => {
      const { kitbag } = await restore(t, THIS_RELEASE);
      upgrade(join(kitbag.home, name), ending);
      await assertRefused(kitbag, name);
    });
  }
}

test('beside a newer activity.db, kitbag.db is not brought up to date either', async (t) => {
  const { kitbag } = await restore(t, THIS_RELEASE);
  upgrade(join(kitbag.home, 'activity.db'), ENDINGS.quit);
  for (const file of kitbag.files().filter((file) => basename(file).startsWith('kitbag.db'))) rmSync(file);
  await assertRefused(kitbag, 'activity.db');
});

test('a newer mcp.json is never written to, and costs no secret or tick', async (t) => {
  const { kitbag, facts } = await restore(t, THIS_RELEASE);
  const [own, newer] = [kitbag.readConfig(), '{"version": 2, "mcpServers": [{"id": "notes"}]}\r\n'];
  kitbag.writeConfig(newer);
  await kitbag.start();
  assert.equal((await kitbag.get('/api/status')).config_problem.code, 'newer_version');
  const server = `/api/mcp/servers/${facts.description.servers[0].id}`;
  for (const change of [
    ['POST', '/api/mcp/servers', { name: 'more', command: 'more-mcp' }],
    ['PUT', server, { enabled: false }],
    ['DELETE', server],
  ]) {
    assertProblem(await kitbag.request(...change), 400, 'newer_version');
  }
  await kitbag.stop();
  assert.equal(kitbag.readConfig(), newer);

  kitbag.writeConfig(own);
  await kitbag.start();
  assert.deepEqual(await describeHome(kitbag), facts.description);
  assert.equal(await callForText(await connectOverHttp(kitbag, facts.bots.runner), 'mcp__keyed__whoami'), 'the key');
});
