import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { addSignedIn, show, signIn } from '../sign-in/browser.mjs';
import { startService } from '../sign-in/service.mjs';
import { httpFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { IS_FULL, askDatabase, rawCall, seededRandom, serveThroughKills } from './setup.mjs';

const KILLS = IS_FULL ? 200 : 8;

// A lane takes `step(n)` after step until the kill. Each step writes its own number, so that `check(done)` can tell
// from what is stored whether the last one to be acknowledged is there.

async function saves(t, kitbag) {
  const fixture = await httpFixture(t);
  const server = await kitbag.addServer('edited', fixture.definition);
  const path = `/api/mcp/servers/${server.id}`;
  return {
    step: (n) => kitbag.put(path, { title: `${n}`, headers: { 'X-Key': `key-${n}` } }),
    async check(done) {
      const saved = Number((await kitbag.get(path)).title);
      assert.ok([done, done + 1].includes(saved), `saved ${saved} after ${done}`);
      assert.equal((await kitbag.testServer(server)).ok, true);
      assert.equal(fixture.requests.at(-1).headers['x-key'], `key-${saved}`);
    },
  };
}

async function assignments(t, kitbag) {
  const server = await kitbag.connectServer('ticked', (await httpFixture(t)).definition);
  const path = `/api/bots/${(await kitbag.addBot('ticker')).id}/mcp-servers/${server.id}`;
  const tools = ['echo', 'write', 'identify', 'fail', 'hang'];
  return {
    step: (n) => kitbag.put(path, { unticked_tools: [tools[n % tools.length]] }),
    async check(done) {
      const unticked = (await kitbag.get(`${path}/tools`)).findIndex((tool) => !tool.ticked);
      assert.ok([done, done + 1].some((n) => n % tools.length === unticked));
    },
  };
}

async function calls(t, kitbag) {
  const fixture = await httpFixture(t);
  const servers = [await kitbag.connectServer('called', fixture.definition)];
  const bot = await kitbag.addBot('caller', { servers, approval_mode: 'never_ask' });
  return {
    step: (n) => rawCall(kitbag, bot, 'mcp__called__write', { n }),
    async check(done) {
      const sent = fixture.calls().map((call) => call.arguments.n);
      fixture.requests.length = 0;
      assert.equal(new Set(sent).size, sent.length, 'a call ran twice');
      const { items } = await kitbag.get(`/api/activity?limit=1000&bot_id=${bot.id}`);
      for (const n of sent) {
        const status = items.find((call) => call.arguments.n === n)?.status;
        assert.match(`${status}`, /^(ok|interrupted)$/, `call ${n} of ${done}`);
      }
    },
  };
}

async function refreshes(t, kitbag) {
  const service = await startService(t, { serve: serveThroughKills });
  let issued = 0;
  service.tokenFields = {
    get access_token() {
      return `access-token-${++issued}`;
    },
    get refresh_token() {
      return `refresh-token-${issued}`;
    },
  };
  const server = await addSignedIn(kitbag, service);
  const bot = await kitbag.addBot('refresher', { servers: [server], approval_mode: 'never_ask' });
  let lost = 0;
  async function canCall() {
    service.expireAccessTokens();
    return !(await rawCall(kitbag, bot, 'mcp__notes__whoami')).result.isError;
  }
  return {
    step: async () => assert.ok(await canCall()),
    async check() {
      const newest = issued;
      const wasUsed = service.requests.some(({ headers }) => headers.authorization === `Bearer access-token-${newest}`);
      if (!(await canCall())) {
        // A token is saved before it is used. Only one that was still on its way can be lost, which no client can help.
        assert.ok(!wasUsed, 'a token that Kitbag had used is gone');
        assert.equal(service.requestsTo('/token').at(-1).body.refresh_token, `refresh-token-${newest - 1}`);
        assert.equal((await show(kitbag, server)).status, 'needs_sign_in');
        assert.equal((await signIn(kitbag, server, { visit: service.approve })).outcome, 'signed_in');
        lost++;
      }
      service.requests.length = 0;
    },
    report: () => t.diagnostic(`Of ${issued} tokens, ${lost} were on their way at a kill.`),
  };
}

function assertFilesAreWhole(kitbag) {
  for (const file of kitbag.files()) {
    // A new version has a name of its own for an instant, before it takes the old one's.
    if (basename(file).includes('mcp.json')) assert.ok(JSON.parse(readFileSync(file, 'utf8')).mcpServers.edited, file);
  }
}

test(`${KILLS} kills during saves, assignments, refreshes and calls lose no change that was acknowledged`, async (t) => {
  const random = seededRandom(2027);
  const kitbag = await startKitbag(t);
  const lanes = [];
  for (const make of [saves, assignments, calls, refreshes]) lanes.push({ ...(await make(t, kitbag)), done: 0 });

  for (let kill = 0; kill < KILLS; kill++) {
    // One step first: it leaves behind the step that the last kill cut short, and opens the lane's connections.
    await Promise.all(lanes.map((lane) => lane.step((lane.done += 2))));
    const running = lanes.map(async (lane) => {
      for (; ; lane.done++) await lane.step(lane.done + 1);
    });
    const ended = Promise.allSettled(running);
    await sleep(random() * 250);
    await kitbag.kill();
    for (const { reason } of await ended) assert.match(reason.message, /ECONN|EPIPE|hang up|aborted/);
    assertFilesAreWhole(kitbag);

    await kitbag.start();
    assert.equal((await kitbag.get('/api/status')).config_problem, null);
    for (const lane of lanes) await lane.check(lane.done);
  }
  for (const lane of lanes) lane.report?.();

  await kitbag.kill();
  for (const name of ['kitbag.db', 'activity.db']) {
    assert.equal(askDatabase(join(kitbag.home, name), 'PRAGMA integrity_check'), 'ok');
  }
});
