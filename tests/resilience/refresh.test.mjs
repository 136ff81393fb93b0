// The provider has rotated the refresh token, and its answer is still on the way.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { addSignedIn, show } from '../sign-in/browser.mjs';
import { startService } from '../sign-in/service.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { until } from '../support/wait.mjs';
import { rawCall, serveThroughKills } from './setup.mjs';

async function startRefresh(t) {
  const kitbag = await startKitbag(t, { keychain: 'no-bus' });
  let holdsAnswer = false;
  let deliver;
  const serve = (scope, handle) =>
    serveThroughKills(scope, (request, response) => {
      const end = response.end.bind(response);
      if (holdsAnswer && request.url === '/token') response.end = (body) => (deliver = () => end(body));
      return handle(request, response);
    });
  const service = await startService(t, { serve });
  const server = await addSignedIn(kitbag, service);
  const bot = await kitbag.addBot('bot', { servers: [server], approval_mode: 'never_ask' });
  const call = async () => (await rawCall(kitbag, bot, 'mcp__notes__whoami')).result.content[0].text;

  service.expireAccessTokens();
  holdsAnswer = true;
  call().catch(() => {});
  await until('a refresh', () => deliver);
  holdsAnswer = false;
  return { kitbag, server, call, deliver };
}

test('quitting waits for the new token', async (t) => {
  const { kitbag, call, deliver } = await startRefresh(t);
  const stopped = kitbag.stop();
  await sleep(500);
  deliver();
  await stopped;
  await kitbag.start();
  assert.equal(await call(), 'client-1');
});

test('a kill loses the new token, and the person is asked to sign in again', async (t) => {
  const { kitbag, server, call } = await startRefresh(t);
  await kitbag.restart('SIGKILL');
  assert.match(await call(), /Sign in again/);
  assert.equal((await show(kitbag, server)).status, 'needs_sign_in');
});
