// Prints the licence notices of the crates and npm packages that go into the programs for this system.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const NOTICE_FILE = /^(licen[cs]e|copying|copyright|notice|unlicense)/i;
const RULE = '='.repeat(79);

const cargo = (...args) => execFileSync('cargo', [...args, '--locked'], { cwd: ROOT, maxBuffer: Infinity }).toString();

function crates() {
  const tree = cargo('tree', '--package=kitbag', '--edges=normal', '--prefix=none', '--format={p}');
  const used = new Set(tree.match(/^\S+ v\S+/gm));
  const { packages } = JSON.parse(cargo('metadata', '--format-version=1', '--filter-platform=host-tuple'));
  return packages
    .filter(({ name, version, source }) => source && used.has(`${name} v${version}`))
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

function npmPackages() {
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'ui/package-lock.json'), 'utf8'));
  return Object.entries(packages)
    .filter(([path, { dev }]) => path && !dev)
    .map(([path, fields]) => ({ ...fields, name: path.split('node_modules/').at(-1), folder: join(ROOT, 'ui', path) }));
}

function noticesOf({ folder, license, authors = [] }) {
  const files = readdirSync(folder, { withFileTypes: true }).filter((file) => file.isFile());
  const texts = files.filter(({ name }) => NOTICE_FILE.test(name)).map(({ name }) => readFileSync(join(folder, name)));
  if (texts.length > 0) return texts.map((text) => text.toString().replaceAll('\r', '').trim());
  return [[`Published under ${license}, with no licence file of its own.`, ...authors].join('\n')];
}

// Hundreds of packages share a text, so each text is printed once.
const holders = new Map();
for (const part of [...crates(), ...npmPackages()]) {
  const title = [part.name, part.version, `(${part.license})`, part.repository].filter(Boolean).join(' ');
  for (const text of noticesOf(part)) holders.set(text, (holders.get(text) ?? new Set()).add(title));
}

console.log('Kitbag is built with the works below, unchanged. Each is published with its source, under its name.');
for (const [text, titles] of holders) console.log(['', RULE, ...titles, RULE, '', text].join('\n'));
