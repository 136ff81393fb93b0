// Runs schemathesis against a scratch Kitbag for FUZZ_SECONDS. Start it with scripts/fuzz, which takes the network away.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { connectOverHttp } from '../support/clients.mjs';
import { httpFixture, stdioFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { startModel } from '../support/model.mjs';
import { ROOT, TOOLS } from '../support/paths.mjs';
import { startRegistry } from '../support/registry.mjs';
import { scratchFolder } from '../support/scratch.mjs';

// Named one by one, so that no new route is called before someone has looked at what it does. Left out are those that
// quit, stream, download, open or probe other programs, or write to other apps' files.
const ROUTES = [
  'activity(/{id}/allow-next)?',
  'approvals(/{id}/resolve)?',
  'bots(/{id}(/(conversations|mcp-servers|messages|standing-approvals|token).*)?)?',
  'conversations/{id}.*',
  'folders|keychain/retry|models(/test)?|settings|status',
  'mcp/(parse|reach|registry|tiles|bundles(/open|/{id}(/install)?)?)',
  'mcp/servers(/{id}(/(oauth(/cancel|/start)?|output|protect|reach|review|test|tools))?)?',
];

test('the API keeps to its description, whatever it is sent', async (t) => {
  const registry = await startRegistry(t);
  const kitbag = await startKitbag(t, { keychain: 'no-bus', env: { KITBAG_REGISTRY_URL: registry.url } });
  const [local, remote, folder] = [stdioFixture(t), await httpFixture(t), scratchFolder(t)];
  const model = await startModel(t, [], { apiKey: null, otherwise: 'Hello.' });
  const servers = [
    await kitbag.connectServer('local', local.definition),
    await kitbag.connectServer('remote', remote.definition),
  ];
  const ollama = { provider: 'ollama', name: 'scripted-small', base_url: model.origin };
  const bot = await kitbag.addBot('chatty', { servers, model: ollama });
  const conversation = await kitbag.post(`/api/bots/${bot.id}/conversations`);
  await (await connectOverHttp(kitbag, bot)).callTool({ name: 'mcp__local__echo', arguments: {} });
  const [call] = await kitbag.recordedCalls(1);

  const fixtures = {
    ...local.definition,
    url: remote.url,
    model: model.origin,
    folder,
    ids: {
      servers: servers.map(({ id }) => id),
      bots: [bot.id],
      conversations: [conversation.id],
      activity: [call.id],
    },
  };
  const args = [
    ['run', join(ROOT, 'docs/openapi.json'), '--url', kitbag.url, '--header', `Authorization: Bearer ${kitbag.token}`],
    ['--include-path-regex', `^/api/(${ROUTES.join('|')})$`, '--max-time', process.env.FUZZ_SECONDS],
    // Much that has the right shape is rightly refused, such as a server with neither a command nor an address.
    // A route that is asked with the wrong method is not found, as the API has no status 405.
    ['--checks', 'all', '--exclude-checks', 'positive_data_acceptance,unsupported_method'],
    ['--generation-database', 'none', '--suppress-health-check', 'all', '--continue-on-failure', '--no-shrink'],
  ];
  const env = {
    ...kitbag.env,
    FIXTURES: JSON.stringify(fixtures),
    SCHEMATHESIS_HOOKS: join(import.meta.dirname, 'hooks.py'),
    PYTHONPYCACHEPREFIX: join(TOOLS, 'schemathesis/cache'),
  };
  const options = { env, cwd: scratchFolder(t), stdio: 'inherit' };
  const [code] = await once(spawn(join(TOOLS, 'schemathesis/bin/schemathesis'), args.flat(), options), 'exit');

  assert.doesNotMatch(kitbag.output, /panicked/);
  assert.equal(code, 0, 'schemathesis found something');
  await kitbag.restart();
  assert.equal((await kitbag.get('/api/status')).config_problem, null);
});
