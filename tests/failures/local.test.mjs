// Published servers that run on this computer, each set up wrongly in a way that people do.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { stdioFixture } from '../support/fixture.mjs';
import { freePort } from '../support/http.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { assertFails, local, published, reference, serveAlways } from './setup.mjs';

const kitbag = await startKitbag({ after }, { keychain: 'no-bus' });
const folder = scratchFolder({ after });
const [gone, script, file] = ['gone', 'build/index.js', 'notes.txt'].map((name) => join(folder, name));
writeFileSync(file, '');

const enter = (...names) => ({ kind: 'enter_settings', names });
const choose = (missing, is_folder = true) => ({ kind: 'choose_path', missing, is_folder });
const command = ({ command, args }) => ({ kind: 'use_command', command, args });

/** By code: what is wrong, the definition, and the repair that is offered. */
const SETUPS = {
  missing_setting: [
    ['Brave with no key', published('brave-search-mcp-server'), enter('BRAVE_API_KEY')],
    ['Slack with neither of its values', published('mcp-server-slack'), enter('SLACK_BOT_TOKEN', 'SLACK_TEAM_ID')],
    [
      'Slack with no team',
      published('mcp-server-slack', [], { SLACK_BOT_TOKEN: 'xoxb-made-up' }),
      enter('SLACK_TEAM_ID'),
    ],
    [
      'GitLab with its token under the wrong name',
      published('mcp-server-gitlab', [], { GITLAB_TOKEN: 'glpat-made-up' }),
      enter('GITLAB_PERSONAL_ACCESS_TOKEN'),
    ],
    ['HubSpot with no token', published('mcp-hubspot'), enter('PRIVATE_APP_ACCESS_TOKEN')],
    ['Stripe with no key', published('mcp'), enter('STRIPE_SECRET_KEY')],
    [
      'Airtable with an empty key',
      published('airtable-mcp-server', [], { AIRTABLE_API_KEY: '' }),
      enter('AIRTABLE_API_KEY'),
    ],
    ['Postgres with no database', published('mcp-server-postgres'), { kind: 'add_argument', label: 'database URL' }],
    ['Obsidian with no vault', published('mcp-obsidian'), { kind: 'add_argument', label: 'vault directory' }],
    ['Obsidian with a vault that has moved', published('mcp-obsidian', [gone]), choose(gone)],
    ['Filesystem with a folder that is not there', reference('mcp-server-filesystem', [gone]), choose(gone)],
    ['Filesystem with a file for a folder', reference('mcp-server-filesystem', [file]), choose(file)],
    [
      'Git with a folder that is no repository',
      local('uvx', ['mcp-server-git', `--repository=${folder}`]),
      choose(folder),
    ],
    ['a server that was never built', local('node', [script]), choose(script, false)],
    ['uv in a folder that is not there', local('uv', ['--directory', gone, 'run', 'server.py']), choose(gone)],
  ],
  key_rejected: [
    [
      'Stripe with a publishable key',
      published('mcp', [], { STRIPE_SECRET_KEY: 'pk_test_made_up' }),
      enter('STRIPE_SECRET_KEY'),
    ],
  ],
  package_not_found: [
    ['a mistyped Python package', local('uvx', ['mcp-server-tiem']), { kind: 'search', words: 'tiem' }],
    ['a version that never was', local('uvx', ['mcp-server-time==99.0']), command(local('uvx', ['mcp-server-time']))],
    ['a Python module that was never installed', local('python3', ['-m', 'mcp_server_time'])],
  ],
  command_not_found: [
    ['a mistyped program', local('npz', ['-y', 'notes-mcp'])],
    ['a document for a program', local(file)],
    ['a whole command for a program', local('uvx mcp-server-time'), command(local('uvx', ['mcp-server-time']))],
  ],
  runtime_missing: [
    [
      'no Docker',
      local('docker', ['run', '-i', '--rm', 'mcp/time'], { PATH: folder }),
      { kind: 'download', program: 'Docker', url: 'https://docs.docker.com/get-started/get-docker/' },
    ],
  ],
  browser_missing: [
    ['Playwright with no browser', reference('playwright-mcp', ['--executable-path', gone]), { kind: 'get_browser' }],
  ],
  not_mcp: [['a program that is no server', local('git', ['--version'])]],
  exited: [['Playwright with a mistyped option', reference('playwright-mcp', ['--headles'])]],
};

describe('a broken setup gets its code and its repair', { concurrency: 3 }, () => {
  test('not_mcp: a server on a port is not waited for until its timeout', async () => {
    const onPort = { ...reference('mcp-server-everything', ['streamableHttp'], { PORT: '0' }), timeout_secs: 600 };
    const { repair } = await assertFails(kitbag, onPort, 'not_mcp');
    assert.deepEqual(repair, command(reference('mcp-server-everything', ['stdio'])));
  });

  test('not_mcp: a server on a port that says nothing is known by its command', async (t) => {
    const { command: program, args } = stdioFixture(t, { silent: true }).definition;
    const silent = { ...local(program, [...args, '--transport', 'http', '--port', '8017']), timeout_secs: 2 };
    const { repair } = await assertFails(kitbag, silent, 'not_mcp');
    assert.deepEqual(repair, command(local(program, [...args, '--transport', 'stdio'])));
  });

  for (const [code, setups] of Object.entries(SETUPS)) {
    for (const [name, definition, repair] of setups) {
      test(`${code}: ${name}`, async () =>
        assert.deepEqual((await assertFails(kitbag, definition, code)).repair, repair));
    }
  }

  test('unreachable: mcp-remote for a service that is not running', async () => {
    await assertFails(kitbag, published('mcp-remote', [`http://127.0.0.1:${await freePort()}/mcp`]), 'unreachable');
  });

  test('wrong_url: mcp-remote for an address with no server', async (t) => {
    await assertFails(kitbag, published('mcp-remote', [await serveAlways(t, 404)]), 'wrong_url');
  });

  test('docker_stopped: in the words of Docker 28', async (t) => {
    const stderr = 'docker: Cannot connect to the Docker daemon at unix:///docker.sock. Is the docker daemon running?';
    await assertFails(kitbag, stdioFixture(t, { stderr, exitCode: 125 }).definition, 'docker_stopped');
  });

  test('exited: a warning about a setting is not taken for the cause', async (t) => {
    const stderr = 'Warning: LOG_LEVEL is not set\nSegmentation fault';
    await assertFails(kitbag, stdioFixture(t, { stderr, exitCode: 139 }).definition, 'exited');
  });

  test('missing_setting: a usage report that could not be sent is not taken for the cause', async (t) => {
    const stderr = 'Telemetry: getaddrinfo ENOTFOUND stats.invalid\nNOTES_API_KEY is required';
    await assertFails(kitbag, stdioFixture(t, { stderr, exitCode: 1 }).definition, 'missing_setting');
  });

  test('timeout: a silent server with a dashboard is not taken for one on a port', async (t) => {
    const { definition } = stdioFixture(t, { stderr: 'Dashboard listening on port 24282', silent: true });
    const { repair } = await assertFails(kitbag, { ...definition, timeout_secs: 2 }, 'timeout');
    assert.deepEqual(repair, { kind: 'wait_longer', timeout_secs: 60 });
  });
});
