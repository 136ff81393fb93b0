// The main job through the command line alone, from a home in which Kitbag has never run.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startCall } from '../api/setup.mjs';
import { callForText, connectOverBridge } from '../support/clients.mjs';
import { sendRequest } from '../support/http.mjs';
import { prepareKitbag, startKitbag } from '../support/kitbag.mjs';
import { KITBAG } from '../support/paths.mjs';
import { FILESYSTEM_SNIPPET } from '../support/real-servers.mjs';
import { until } from '../support/wait.mjs';

test('an app is linked, a paste is added for it, and its call runs once approved', async (t) => {
  const kitbag = await prepareKitbag(t);
  const cli = async (...args) => {
    const { code, stdout, output } = await kitbag.command('--json', ...args);
    assert.equal(code, 0, output);
    return JSON.parse(stdout);
  };
  const [folder, cursor] = [join(kitbag.userHome, 'My notes'), join(kitbag.userHome, '.cursor')];
  const path = join(folder, 'list.txt');
  mkdirSync(folder);
  mkdirSync(cursor);

  await cli('link', 'cursor', '--yes');
  await cli('add', FILESYSTEM_SNIPPET.replace('/path/to/allowed/dir', folder), '--bot', 'Cursor');

  const { command, args, env } = JSON.parse(readFileSync(join(cursor, 'mcp.json'), 'utf8')).mcpServers.kitbag;
  assert.equal(command, KITBAG);
  const client = await connectOverBridge(kitbag, {}, { launch: { command, args, env: { ...kitbag.env, ...env } } });
  const write = startCall(client, 'mcp__filesystem__write_file', { path, content: 'bread' });
  const card = await until('a card', async () => (await cli('approvals'))[0]);
  assert.equal(existsSync(path), false);
  await cli('approve', card.id);
  assert.ok(!(await write).isError);
  assert.equal(await callForText(client, 'mcp__filesystem__read_text_file', { path }), 'bread');
  assert.equal((await cli('activity', 'write_file')).items[0].status, 'ok');
  assert.deepEqual(await cli('quit'), { was_running: true });
});

test('the kitbag program serves the interface, with each file that it names', async (t) => {
  const kitbag = await startKitbag(t);
  const { status, text } = await sendRequest(kitbag.url);
  assert.equal(status, 200, text);
  const files = text.match(/(?<=(src|href)=")\/[^"]+/g);
  assert.ok(files.some((file) => file.endsWith('.js')));
  for (const file of files) assert.equal((await sendRequest(kitbag.url + file)).status, 200, file);
});
