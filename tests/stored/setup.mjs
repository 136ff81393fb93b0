// The world around a stored home. Its servers are found under `~` and by names in a proxy, so that the home holds no
// path and no port of the computer that made it.
import assert from 'node:assert/strict';
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startService } from '../sign-in/service.mjs';
import { prepareKitbag } from '../support/kitbag.mjs';
import { startModel } from '../support/model.mjs';
import { prepareOffice } from '../support/office.mjs';
import { ROOT } from '../support/paths.mjs';
import { run } from '../support/processes.mjs';

/** A folder for each release, with its `home`, and `facts.json` for what that does not show by itself. */
export const RELEASES = join(import.meta.dirname, 'releases');
export const THIS_RELEASE = readFileSync(join(ROOT, 'Cargo.toml'), 'utf8').match(/^version = "(.+)"$/m)[1];

export const SECRETS = { variable: 'stored-variable-4f7a19c2', argument: 'stored-argument-83bd60e5' };

const tool = (name, description, fields) => ({ name, description, inputSchema: { type: 'object' }, ...fields });
const READS = { does: 'echo', annotations: { readOnlyHint: true } };
export const TOOLS = [
  tool('read', 'Reads a note.', READS),
  tool('search', 'Searches the notes.', READS),
  tool('write', 'Saves a note.', { does: 'echo' }),
  tool('erase', 'Erases a note.', { does: 'echo' }),
];

/** Resolves with `{ kitbag, notes, service, model }`. Kitbag is not yet running, and its home is not yet there. */
export async function prepareWorld(scope) {
  const office = prepareOffice(scope);
  const proxy = await office.startProxy(scope);
  const kitbag = await prepareKitbag(scope, {
    env: { ...office.trust, HTTPS_PROXY: `http://127.0.0.1:${proxy.port}` },
  });
  const model = await startModel(scope);
  const modelOrigin = await proxy.serve(scope, (request, response) => model.serve(request, response), 'model');
  const modelSettings = model.settings('openai_compatible', { base_url: `${modelOrigin}/v1` });
  return { kitbag, notes: placeNotes(kitbag), service: await startService(scope, proxy), model, modelSettings };
}

function placeNotes({ userHome }) {
  const folder = join(userHome, 'notes');
  const journal = join(folder, 'journal.jsonl');
  const list = (tools) => writeFileSync(join(folder, 'script.json'), JSON.stringify({ tools }));
  cpSync(join(ROOT, 'tests/support/fixture'), folder, { recursive: true });
  writeFileSync(journal, '');
  list(TOOLS);
  return {
    definition: { command: 'node', args: ['~/notes/stdio-server.mjs', '~/notes', `--api-key=${SECRETS.argument}`] },
    list,
    starts: () =>
      readFileSync(journal, 'utf8')
        .match(/^\{"start".*/gm)
        ?.map((line) => JSON.parse(line).start) ?? [],
  };
}

/** The same with a copy of a release's home, its key in the keychain, and its `facts`. */
export async function restore(scope, release) {
  const world = await prepareWorld(scope);
  const { home, env } = world.kitbag;
  mkdirSync(home, { mode: 0o700 });
  cpSync(join(RELEASES, release, 'home'), home, { recursive: true });
  for (const name of readdirSync(home)) chmodSync(join(home, name), 0o600);

  const facts = JSON.parse(readFileSync(join(RELEASES, release, 'facts.json'), 'utf8'));
  const args = ['store', '--label=Kitbag', ...Object.entries(facts.keychain.attributes).flat()];
  const { code, output } = await run(scope, 'secret-tool', args, { env, input: facts.keychain.secret });
  assert.equal(code, 0, output);
  return { ...world, facts };
}

/** What the API says of everything in the home, in the fields that a later release must still give. */
export async function describeHome(kitbag) {
  const pick = (fields) => (item) => Object.fromEntries(fields.split(' ').map((field) => [field, item[field]]));
  const servers = (await kitbag.get('/api/mcp/servers')).filter(({ scope }) => scope === 'user');
  const bots = [];
  for (const bot of await kitbag.get('/api/bots')) {
    const approvals = await kitbag.get(`/api/bots/${bot.id}/standing-approvals`);
    bots.push({
      ...pick('id name approval_mode all_servers server_ids')(bot),
      model: bot.model && pick('provider base_url name')(bot.model),
      standing_approvals: approvals.map(pick('id tool')),
    });
  }
  return {
    servers: servers.map(pick('id name title transport command args env url headers enabled timeout_secs')),
    signed_in: servers.filter(({ oauth }) => oauth.connected).map(({ name }) => name),
    bots,
    calls: (await kitbag.get('/api/activity')).items.map(pick('name server tool arguments status result')),
    settings: pick('keep_activity_days')(await kitbag.get('/api/settings')),
  };
}
