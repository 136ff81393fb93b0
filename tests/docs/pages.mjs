import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/paths.mjs';

const markdownIn = (folder) =>
  readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith('.md') ? join(folder, name) : []));

/** Each page's path from the repository's root. */
export const PAGES = [...markdownIn('.'), ...markdownIn('docs')];

export const read = (page) => readFileSync(join(ROOT, page), 'utf8');

export const withoutBlocks = (text) => text.replace(/^```[^]*?^```$/gm, '');

export const codeSpans = (text) => [...withoutBlocks(text).matchAll(/(`+)([^`][^]*?)\1/g)].map(([, , code]) => code);

/** The code blocks in a language. */
export function blocks(text, language) {
  return [...text.matchAll(/^```(\w*)\n([^]*?)^```$/gm)].flatMap(([, name, code]) => (name === language ? code : []));
}

/** The cells of each row of the table that has this first column. */
export function table(text, firstColumn) {
  const found = text.split('\n\n').find((part) => part.startsWith(`| ${firstColumn} |`));
  assert.ok(found, `no table of ${firstColumn}`);
  return found
    .trim()
    .split('\n')
    .slice(2)
    .map((row) => row.slice(2, -2).split(' | '));
}
