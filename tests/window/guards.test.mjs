// The window holds the API's token, so it shows only Kitbag and hands the token to nothing else.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { WRITE, startCall } from '../api/setup.mjs';
import { connectOverHttp } from '../support/clients.mjs';
import { stdioFixture } from '../support/fixture.mjs';
import { serveOnLoopback } from '../support/http.mjs';
import { until } from '../support/wait.mjs';
import { openApp, prepareDesktop } from './desktop.mjs';

/** A server that notes each request, in `requests`. */
async function startRecorder(t) {
  const requests = [];
  const origin = await serveOnLoopback(t, ({ url, headers }, response) => {
    requests.push({ url, agent: headers['user-agent'] });
    response.end('Another site');
  });
  return { origin, requests };
}

test('links open in the person’s browser, and the window stays on Kitbag', async (t) => {
  const { kitbag, desktop, page, program } = await openApp(t);
  const site = await startRecorder(t);
  await page.shows(/Give your bots new abilities/);
  const links = [
    { textContent: 'To a file', href: pathToFileURL(join(kitbag.userHome, '.npmrc')).href },
    { textContent: 'To an app', href: 'some-app:do-something' },
    { textContent: 'Plain', href: `${site.origin}/plain` },
    { textContent: 'In a new tab', href: `${site.origin}/tab`, target: '_blank' },
  ];
  await page.evaluate(
    (links, popup) => {
      const nav = document.querySelector('nav');
      const add = (tag, fields) => nav.append(Object.assign(document.createElement(tag), fields));
      for (const link of links) add('a', link);
      add('button', { textContent: 'Popup', onclick: () => open(popup) });
    },
    links,
    `${site.origin}/popup`,
  );
  for (const { textContent } of links) await page.click('link', textContent);
  await page.click('button', 'Popup');

  await until('the browser to fetch three pages', () => site.requests.length >= 3);
  const expected = ['/plain', '/popup', '/tab'].map((path) => site.origin + path);
  assert.deepEqual(desktop.visits().sort(), expected);
  for (const { agent } of site.requests) assert.match(agent, /^curl/);
  assert.equal(await page.evaluate(() => location.origin), kitbag.url);
  await desktop.windowOf(program);
});

test('the page is allowed no Tauri command', async (t) => {
  const { page } = await openApp(t);
  await page.shows(/Give your bots new abilities/);
  const outcome = await page.evaluate(() => window.__TAURI_INTERNALS__.invoke('plugin:app|version').catch(String));
  assert.match(outcome, /not allowed/);
});

// Not under WebDriver, which keeps a web view's data in memory.
test('the token is in no other file, on no command line, and goes through no proxy', async (t) => {
  const { kitbag, desktop } = await prepareDesktop(t);
  const proxy = await startRecorder(t);
  const program = desktop.launch({ http_proxy: proxy.origin, all_proxy: proxy.origin });
  await kitbag.attach();
  const server = await kitbag.addServer('notes', stdioFixture(t).definition);
  startCall(await connectOverHttp(kitbag, await kitbag.addBot('Writer', { servers: [server] })), WRITE);
  await desktop.closeWindowOf(program, '(1) Kitbag');
  // The next window has a new network process, which must keep away from the proxy too.
  await until('the web view to end', () => desktop.webViewProcesses().length === 0);
  desktop.launch();
  await desktop.windowOf(program, '(1) Kitbag');

  const commandLines = desktop.processes().flatMap(({ argv }) => argv);
  await program.stop();
  assert.ok(![...commandLines, program.output].join('\n').includes(kitbag.token));
  assert.deepEqual(desktop.filesHolding(kitbag.token), [join(kitbag.home, 'api-token')]);
  assert.deepEqual(proxy.requests, []);
});
