// Takes the pictures in the README and the guide, for scripts/screenshots. The servers are real and the model's replies are scripted.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { startCall } from '../api/setup.mjs';
import { appFile, appNamed } from '../apps/setup.mjs';
import { callForText, connectOverBridge } from '../support/clients.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { callTool, startModel } from '../support/model.mjs';
import { ROOT } from '../support/paths.mjs';
import { FILESYSTEM_SNIPPET, npxServer, PLAYWRIGHT_PACKAGE, TIME_SERVER } from '../support/real-servers.mjs';
import { listing, npmPackage, startRegistry } from '../support/registry.mjs';
import { say } from './chat-setup.mjs';
import { button, checkbox, launchBrowser, openCard, pasteBox, see, textbox, visit } from './page.mjs';

const FOLDER = join(ROOT, 'docs/images');
const PLAYWRIGHT = 'io.github.microsoft/playwright-mcp';

const open = await launchBrowser({ after });
mkdirSync(FOLDER, { recursive: true });

async function takePicture(kitbag, page, name) {
  // The scratch home's name would mean nothing to a reader.
  await page.evaluate(
    ({ home, userHome }) => {
      const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        texts.currentNode.data = texts.currentNode.data.replaceAll(home, '~/.kitbag').replaceAll(userHome, '~');
      }
    },
    { home: kitbag.home, userHome: kitbag.userHome },
  );
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(FOLDER, `${name}.png`) });
}

test('a first run is pictured', async (t) => {
  const kitbag = await startKitbag(t);
  appFile(t, kitbag, 'claude-desktop', {});
  appFile(t, kitbag, 'cursor', {});
  const page = await open(kitbag, { viewport: { width: 1000, height: 720 } });
  const take = (name) => takePicture(kitbag, page, name);

  await button(page, /^Set up Memory/).waitFor();
  await take('start');
  await button(page, /^Set up Memory/).click();
  await button(page, 'Connect').waitFor();
  await take('preview');
  await button(page, 'Connect').click();
  await checkbox(page, 'Claude Desktop').click();
  await see(page, 'open it again');
  await take('connected');
  await button(page, 'Done').click();

  const app = await connectOverBridge(kitbag, { id: (await appNamed(kitbag, 'claude-desktop')).bot_id });
  await callForText(app, 'mcp__memory__search_nodes', { query: 'train' });
  const entities = [{ name: 'Train home', entityType: 'journey', observations: ['Leaves at six'] }];
  const saving = startCall(app, 'mcp__memory__create_entities', { entities });
  await button(await openCard(page), 'Allow once').waitFor();
  await take('card');
  await button(page, 'Allow once').click();
  await saving;

  await kitbag.connectServer('time', { ...TIME_SERVER, title: 'Time' });
  await visit(page, 'Bots', 'Claude Desktop');
  await checkbox(page, 'Time').waitFor();
  await see(page, 'Claude Desktop is connected');
  await take('bot');

  await callForText(app, 'mcp__memory__read_graph');
  await kitbag.recordedCalls(3);
  await visit(page, 'Activity');
  await button(page, /^Create entities/).click();
  await see(page, 'Leaves at six');
  await take('activity');
});

test('a paste and a chat are pictured', async (t) => {
  const registry = await startRegistry(t, [
    listing(PLAYWRIGHT, { title: 'Playwright', packages: [npmPackage(PLAYWRIGHT_PACKAGE)] }),
  ]);
  const model = await startModel(t, [
    callTool('mcp__kitbag__search_registry', { query: 'playwright' }),
    {
      text: 'I found it in the registry. Approve the card, and I can open web pages for you.',
      ...callTool('mcp__kitbag__manage_servers', { operation: 'add', registry_name: PLAYWRIGHT }),
    },
  ]);
  const kitbag = await startKitbag(t, { env: { KITBAG_REGISTRY_URL: registry.url } });
  await kitbag.connectServer('memory', { ...npxServer('memory'), title: 'Memory' });
  await kitbag.connectServer('time', { ...TIME_SERVER, title: 'Time' });
  await kitbag.post('/api/bots', { name: 'My assistant', model: model.settings('ollama') });
  const page = await open(kitbag, { viewport: { width: 1120, height: 780 } });
  mkdirSync(join(kitbag.userHome, 'Documents'), { recursive: true });

  await pasteBox(page).fill(FILESYSTEM_SNIPPET);
  await pasteBox(page).evaluate((box) => box.scrollTo(0, 0));
  await textbox(page, 'Folder').fill('~/Documents');
  await see(page, join(kitbag.userHome, 'Documents'));
  await takePicture(kitbag, page, 'abilities');

  await page.emulateMedia({ colorScheme: 'dark' });
  await visit(page, 'Bots', 'My assistant');
  await say(page, 'Add the Playwright server so you can drive a browser');
  await button(page, 'Approve').click({ trial: true });
  await takePicture(kitbag, page, 'chat');
});
