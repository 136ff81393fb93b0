// The system's proxy and certificate store. Names under .invalid exist only inside the proxy that a test starts.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { textOf } from '../support/clients.mjs';
import { prepareKitbag, startKitbag } from '../support/kitbag.mjs';
import { prepareOffice } from '../support/office.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { addCaller, addSignedIn } from './browser.mjs';
import { startService } from './service.mjs';

const { trust: PRIVATE_CA, serveWithTls, startProxy } = prepareOffice({ after });

async function assertUsable(kitbag, service) {
  const call = await addCaller(kitbag, await addSignedIn(kitbag, service));
  service.expireAccessTokens();
  assert.equal(textOf(await call()), 'client-1');
}

test('signing in, refreshing and calling all go through the proxy, with its login', async (t) => {
  const proxy = await startProxy(t);
  const env = { ...PRIVATE_CA, HTTPS_PROXY: `http://me:p%40ss@127.0.0.1:${proxy.port}` };
  await assertUsable(await startKitbag(t, { env }), await startService(t, proxy));

  const login = `Basic ${btoa('me:p@ss')}`;
  assert.deepEqual(Object.fromEntries(proxy.asked), {
    'mcp.office.invalid:443': login,
    'login.office.invalid:443': login,
  });
});

test("GNOME's proxy setting is honoured", async (t) => {
  const proxy = await startProxy(t);
  const env = { ...PRIVATE_CA, XDG_CURRENT_DESKTOP: 'GNOME', GSETTINGS_BACKEND: 'keyfile' };
  const kitbag = await prepareKitbag(t, { env });
  const settings = join(kitbag.userHome, '.config/glib-2.0/settings');
  mkdirSync(settings, { recursive: true });
  const keyfile = `[system/proxy]\nmode='manual'\n[system/proxy/https]\nhost='127.0.0.1'\nport=${proxy.port}\n`;
  writeFileSync(join(settings, 'keyfile'), keyfile);
  await kitbag.start();

  await assertUsable(kitbag, await startService(t, proxy));
});

test('loopback never goes through the proxy', async (t) => {
  const proxy = await startProxy(t);
  const address = `http://127.0.0.1:${proxy.port}`;
  const env = { HTTP_PROXY: address, HTTPS_PROXY: address, ALL_PROXY: address };
  await assertUsable(await startKitbag(t, { env }), await startService(t));
  assert.deepEqual([...proxy.asked.keys()], []);
});

test('a proxy that will not connect is named as the cause', async (t) => {
  const proxy = await startProxy(t);
  const kitbag = await startKitbag(t, { env: { HTTPS_PROXY: `http://127.0.0.1:${proxy.port}` } });
  const server = await kitbag.addServer('notes', { transport: 'http', url: 'https://blocked.office.invalid/mcp' });
  assert.equal((await kitbag.testServer(server)).code, 'proxy');
});

test('a private certificate authority is trusted once the system trusts it', async (t) => {
  const service = await startService(t, { serve: serveWithTls });
  const wary = await startKitbag(t);
  assert.equal((await wary.testServer(await wary.addServer('notes', service.definition))).code, 'tls');
  assert.deepEqual(service.requests, []);

  await assertUsable(await startKitbag(t, { env: PRIVATE_CA }), service);
});

test('with no certificates at all, local servers still work', async (t) => {
  const empty = scratchFolder(t);
  const kitbag = await startKitbag(t, { env: { SSL_CERT_FILE: join(empty, 'none.pem'), SSL_CERT_DIR: empty } });
  await assertUsable(kitbag, await startService(t));

  const secure = await kitbag.addServer('secure', (await startService(t, { serve: serveWithTls })).definition);
  assert.equal((await kitbag.testServer(secure)).code, 'tls');
});
