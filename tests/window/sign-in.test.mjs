// A sign-in clicked through in the real window, against a real server and provider.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { callForText, connectOverHttp } from '../support/clients.mjs';
import { startOAuthServer } from '../support/oauth-server.mjs';
import { until } from '../support/wait.mjs';
import { openApp } from './desktop.mjs';
import { paste, tick } from './steps.mjs';

test('one sign-in in the person’s browser outlives its token and a restart', async (t) => {
  const [app, provider] = await Promise.all([openApp(t), startOAuthServer(t)]);
  const { kitbag, desktop, page } = app;
  const bot = await kitbag.addBot('Writer');

  await paste(app, provider.url);
  await page.click('button', 'Connect');
  const finishInBrowser = desktop.holdBrowser();
  await page.click('button', 'Sign in');
  await page.shows(/Finish signing in/);
  const address = await until('the browser to open', () => desktop.visits()[0]);
  assert.ok(address.startsWith(`${provider.origin}/authorize?`), address);
  await page.click('button', /Copy link/);
  await until('the link to be copied', async () => (await desktop.clipboard()) === address);

  finishInBrowser();
  await page.stopsShowing(/Finish signing in/);
  const server = await tick(app, bot);
  assert.equal((await kitbag.session.storedKeys()).length, 1);
  assert.equal(existsSync(join(kitbag.home, 'key')), false);

  const whoami = async () => callForText(await connectOverHttp(kitbag, bot), `mcp__${server.name}__whoami`);
  const account = await whoami();
  assert.match(account, /^signed in as /);

  await provider.expireAccessTokens();
  assert.equal(await whoami(), account);

  await app.program.stop();
  await provider.expireAccessTokens();
  desktop.launch();
  await kitbag.attach();
  assert.equal(await whoami(), account);

  assert.deepEqual(desktop.visits(), [address]);
  const { sign_ins, refreshes } = await provider.state();
  assert.deepEqual({ sign_ins, refreshes }, { sign_ins: 1, refreshes: 2 });
});
