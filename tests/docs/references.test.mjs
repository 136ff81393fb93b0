// Whatever a page points to or names is there.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { prepareKitbag } from '../support/kitbag.mjs';
import { ROOT } from '../support/paths.mjs';
import { PAGES, blocks, codeSpans, read, withoutBlocks } from './pages.mjs';

/** `[page, item]` for each item that `find` gives in each page's text. */
function everywhere(find) {
  const found = PAGES.flatMap((page) => find(read(page)).map((item) => [page, item]));
  assert.ok(found.length > 0);
  return found;
}

const codeLines = (text) => [...codeSpans(text), ...blocks(text, 'sh').flatMap((block) => block.split('\n'))];
const links = (text) => withoutBlocks(text).match(/(?<=\]\()(?!\w+:)[^)\s]+/g) ?? [];

/** As GitHub makes them. */
function anchors(page) {
  const headings = withoutBlocks(read(page)).match(/(?<=^#+ ).+/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('each relative link leads to a file, and to its heading', () => {
  const isBroken = ([page, link]) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
  };
  assert.deepEqual(everywhere(links).filter(isBroken), []);
});

test('each script, crate and test that is named exists', () => {
  const paths = (text) =>
    codeLines(text).flatMap((code) => code.match(/(?<!\S)(scripts|src-tauri|tests)\/[\w./-]+/g) ?? []);
  assert.deepEqual(
    everywhere(paths).filter(([, path]) => !existsSync(join(ROOT, path))),
    [],
  );
});

test('each route that is named is in the API', () => {
  const { paths } = JSON.parse(read('docs/openapi.json'));
  const routes = (text) => codeSpans(text).flatMap((code) => code.match(/^[A-Z]+ \/api\/[\w/:-]+/) ?? []);
  const exists = (method, path) =>
    Object.keys(paths).some((known) => paths[known][method] && path.match(`^${known.replace(/\{\w+\}/g, '[^/]+')}$`));
  const isUnknown = ([, route]) => !exists(...route.toLowerCase().split(' '));
  assert.deepEqual(everywhere(routes).filter(isUnknown), []);
});

test('each command that is named exists, with its options', async (t) => {
  const kitbag = await prepareKitbag(t, { keychain: 'no-bus' });
  const commands = (text) => codeLines(text).filter((code) => /^kitbag [a-z]/.test(code));
  const helps = new Map();
  async function helpOf(...words) {
    if (!helps.has(`${words}`)) helps.set(`${words}`, await kitbag.command(...words, '--help'));
    return helps.get(`${words}`);
  }

  for (const [page, line] of everywhere(commands)) {
    const [, command, next, ...rest] = line.split(/ (?:--|\|) /)[0].split(/\s+/);
    let help = await helpOf(command);
    if (next && help.stdout.includes('\nCommands:') && /^[a-z]/.test(next)) help = await helpOf(command, next);
    assert.equal(help.code, 0, `${page}: ${line}`);
    for (const option of [next, ...rest].filter((word) => word?.startsWith('--'))) {
      assert.match(help.stdout, new RegExp(`^ +(-\\w, )?${option}\\b`, 'm'), `${page}: ${line}`);
    }
  }
});
