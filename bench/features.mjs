// usage: features.mjs [NAME...]. Times each feature through each interface, at a large size and at a tenth of it.
// Ten times the input may cost about ten times as much, so a ratio well over 10 is a fault.
import { launchBrowser } from '../tests/browser/page.mjs';
import { startKitbag } from '../tests/support/kitbag.mjs';
import * as calls from './features/calls.mjs';
import * as chats from './features/chats.mjs';
import * as files from './features/files.mjs';
import { printTable } from './figures.mjs';
import { inScope } from './timing.mjs';

// Each is `{ title, size, measure }`. `measure` gets a Kitbag of its own, and gives milliseconds by interface.
const FEATURES = { ...files, ...calls, ...chats };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(FEATURES);
if (!names.every((name) => name in FEATURES)) throw new Error(`The features are: ${Object.keys(FEATURES).join(' ')}`);

const rows = [['Feature', 'Through', 'A tenth (ms)', 'Whole (ms)', 'Ratio']];
await inScope(async (run) => {
  let browser;
  const openPage = async (kitbag) => (await (browser ??= launchBrowser(run)))(kitbag);
  for (const { title, size, measure } of names.map((name) => FEATURES[name])) {
    const measureAt = (size) =>
      inScope(async (scope) =>
        measure({ scope, size, openPage, kitbag: await startKitbag(scope, { keychain: 'no-bus' }) }),
      );
    const [tenth, whole] = [await measureAt(Math.round(size / 10)), await measureAt(size)];
    for (const way of Object.keys(whole)) {
      rows.push([title, way, ...[tenth[way], whole[way], whole[way] / tenth[way]].map((figure) => figure.toFixed(1))]);
    }
  }
});
printTable(rows);
