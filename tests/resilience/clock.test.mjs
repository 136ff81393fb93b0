// The limits on time, just under and just over, with libfaketime moving Kitbag's clock.
import assert from 'node:assert/strict';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { oauthPath } from '../sign-in/browser.mjs';
import { startService } from '../sign-in/service.mjs';
import { httpFixture } from '../support/fixture.mjs';
import { sendRequest } from '../support/http.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { until } from '../support/wait.mjs';
import { rawCall } from './setup.mjs';

const [MINUTE, DAY] = [60, 24 * 60 * 60];
/** How far short of a limit is just under it, in seconds. The real clock runs on meanwhile. */
const MARGIN = 20;

async function startWithClock(t) {
  const file = join(scratchFolder(t), 'offset');
  let offset = 0;
  function write() {
    writeFileSync(`${file}.new`, `+${offset}`);
    renameSync(`${file}.new`, file);
  }
  write();
  const env = {
    LD_PRELOAD: '/usr/$LIB/faketime/libfaketimeMT.so.1',
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_NO_CACHE: '1',
  };
  const kitbag = await startKitbag(t, { keychain: 'no-bus', env });
  async function pass(seconds) {
    offset += seconds;
    write();
    // A Kitbag that is asleep looks at the clock only when something wakes it.
    await kitbag.get('/api/status');
  }
  const fixture = await httpFixture(t);
  const bot = await kitbag.addBot('bot', { servers: [await kitbag.connectServer('notes', fixture.definition)] });
  return { kitbag, pass, fixture, call: (tool, text) => rawCall(kitbag, bot, `mcp__notes__${tool}`, { text }) };
}

test('a card can be answered for 5 minutes, and then its call is denied', async (t) => {
  const { kitbag, pass, fixture, call } = await startWithClock(t);
  const inTime = call('write', 'in time');
  const card = await kitbag.waitingCard();
  await pass(5 * MINUTE - MARGIN);
  await kitbag.resolve(card, 'allow_once');
  await inTime;

  const late = call('write', 'late');
  await kitbag.waitingCard();
  await pass(5 * MINUTE);
  assert.deepEqual(await kitbag.get('/api/approvals'), []);
  assert.match((await late).result.content[0].text, /within 5 minutes/);
  assert.deepEqual(
    fixture.calls().map((sent) => sent.arguments.text),
    ['in time'],
  );
  assert.deepEqual(
    (await kitbag.recordedCalls(2)).map(({ status }) => status),
    ['denied', 'ok'],
  );
});

test('a sign-in can be finished for 10 minutes, and then lapses', async (t) => {
  const { kitbag, pass } = await startWithClock(t);
  const service = await startService(t);
  const start = async (name) => {
    const server = await kitbag.addServer(name, service.definition);
    const [events, started] = [await kitbag.events(), await kitbag.post(`${oauthPath(server)}/start`)];
    return {
      back: service.approve(started.authorize_url),
      outcome: async () => (await events.seen('sign_in')).outcome,
    };
  };
  const inTime = await start('in-time');
  await pass(10 * MINUTE - MARGIN);
  await sendRequest(inTime.back);
  assert.equal(await inTime.outcome(), 'signed_in');

  const late = await start('late');
  await pass(10 * MINUTE);
  assert.equal(await late.outcome(), 'lapsed');
  assert.equal(service.requestsTo('/token').length, 1);
});

test('calls stay on record for 90 days, or for as long as the person has set', async (t) => {
  const { kitbag, pass, call } = await startWithClock(t);
  const kept = async () => (await kitbag.get('/api/activity')).items.map(({ result }) => result).join();
  // Old calls are dropped once Kitbag has been quiet for a little while.
  const onlyKeeps = (texts) =>
    until(`the record to hold ${texts}`, () =>
      pass(1)
        .then(kept)
        .then((now) => now === texts),
    );
  for (const [text, wait] of [
    ['first', DAY / 2],
    ['second', 60 * DAY],
    ['third', 29.6 * DAY],
  ]) {
    await call('echo', text);
    await pass(wait);
  }
  await onlyKeeps('third,second');

  await kitbag.put('/api/settings', { ...(await kitbag.get('/api/settings')), keep_activity_days: 30 });
  await onlyKeeps('third');
});
