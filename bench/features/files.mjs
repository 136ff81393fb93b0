// What a person pastes, and the files that hold servers.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { button, pasteBox } from '../../tests/browser/page.mjs';
import { MIB } from '../../tests/resilience/setup.mjs';
import { httpFixture } from '../../tests/support/fixture.mjs';
import { elapsedMs, medianMs, medianOf, paintedMs, times } from '../timing.mjs';
import { command } from './command.mjs';

const chapter = (number) => `## Step ${number}

Some **words** on [step ${number}](#step-${number}), with \`code\` and a table.

| Option | Meaning |
|---|---|
| \`--level\` | How much to say |

\`\`\`sh
cd build && make step${number}
\`\`\`

\`\`\`json
{ "step": ${number}, "levels": ["low", "high"] }
\`\`\`

`;

export const readme = {
  title: 'A 1 MiB README',
  size: MIB,
  async measure({ scope, kitbag, size, openPage }) {
    const { url } = await httpFixture(scope);
    const setUp = `\`\`\`json\n${JSON.stringify({ mcpServers: { notes: { url } } })}\n\`\`\`\n`;
    const text = times(Math.floor(size / chapter(9999).length) - 1, chapter).join('') + setUp;
    const page = await openPage(kitbag);
    await page.context().grantPermissions(['clipboard-write']);
    async function paste(round) {
      // Another name each time, because the page shows the last answer until it has the next.
      await page.evaluate(
        (copied) => globalThis.navigator.clipboard.writeText(copied),
        text.replace('"notes":', `"notes${round}":`),
      );
      await pasteBox(page).focus();
      const ms = await paintedMs(page, () => page.keyboard.press('Control+V'), 'main h2', `otes${round}`);
      await button(page, 'Clear').click();
      return ms;
    }
    return {
      API: await medianMs(5, () => kitbag.post('/api/mcp/parse', { text })),
      'Window, paste to preview': await medianOf(3, paste),
      '`kitbag add`': await medianMs(3, (round) => command(kitbag, ['add', '--yes', '--name', `notes${round}`], text)),
    };
  },
};

/** 16 KB for each server, none of which is ever started. */
const entry = (index) => ({
  command: 'notes-server',
  args: [
    '--notebook',
    `${index}`,
    ...times(220, (page) => `--page=chapter-${page}-of-the-notebook-that-is-number-${index}`),
  ],
  env: { NOTES_KEY: `sk-notes-${index}-Zq81mVx27LwHr55pKd09` },
});
const fileOf = (size) => ({ mcpServers: Object.fromEntries(times(size, (index) => [`server${index}`, entry(index)])) });

export const configFile = {
  title: 'A 16 MiB config file',
  size: 1000,
  async measure({ kitbag, size }) {
    const file = fileOf(size);
    const loading = await medianOf(3, (round) => {
      file.mcpServers.server0.description = `Round ${round}`;
      kitbag.writeConfig(file);
      return elapsedMs(() => kitbag.get('/api/status'));
    });
    const servers = await kitbag.get('/api/mcp/servers');
    assert.ok(servers.length >= size);
    const { id } = servers.find(({ name }) => name === 'server1');
    return {
      'Loading a hand edit': loading,
      'Saving a server, API': await medianMs(3, (round) => kitbag.put(`/api/mcp/servers/${id}`, { title: `${round}` })),
      '`kitbag disable`': await medianMs(3, (round) => command(kitbag, ['disable', `server${round}`])),
    };
  },
};

export const importing = {
  title: 'Importing a 16 MiB file',
  size: 1000,
  async measure({ kitbag, size }) {
    mkdirSync(join(kitbag.userHome, '.cursor'));
    writeFileSync(join(kitbag.userHome, '.cursor/mcp.json'), JSON.stringify(fileOf(size), null, 2));
    await kitbag.post('/api/apps/cursor/link');
    const importAll = (form, outcome) => async () => {
      const { servers } = await kitbag.post('/api/apps/cursor/import', form);
      assert.equal(servers.filter((server) => server.outcome === outcome && !server.stays_because).length, size);
    };
    return {
      'Preview, API': await elapsedMs(importAll({ preview: true }, 'new')),
      '`kitbag import`': await elapsedMs(() => command(kitbag, ['import', 'cursor', '--yes'])),
      'Again, taking them out, API': await elapsedMs(importAll({ take_out: true }, 'merged')),
    };
  },
};

export const commandLine = {
  title: 'The command line, 1,000 servers',
  size: 1000,
  async measure({ kitbag, size }) {
    kitbag.writeConfig({ mcpServers: Object.fromEntries(times(size, (index) => [`s${index}`, { command: 'notes' }])) });
    await kitbag.get('/api/mcp/servers');
    const time = (...args) => medianMs(9, () => command(kitbag, args));
    return {
      '`kitbag --version`': await time('--version'),
      '`kitbag bots`': await time('bots'),
      '`kitbag status`': await time('status'),
    };
  },
};
