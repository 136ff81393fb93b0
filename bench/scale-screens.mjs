// The screens' times in Chromium, for the Kitbag that scale.mjs has filled.
import { setTimeout as sleep } from 'node:timers/promises';
import { launchBrowser, link, select } from '../tests/browser/page.mjs';
import { median } from './figures.mjs';
import { paintedMs } from './timing.mjs';

const ROUNDS = 3;
/** A person's pause, in which the last screen's requests end. */
const PAUSE_MS = 250;
const CALLS = '[aria-label=Calls][aria-busy=false]';
const CHART = 'figure[aria-busy=false]';

/** Each is a name, an action, and what shows when it is done. One with no name only prepares the next. */
function steps(page) {
  const go = (screen) => () => link(page.getByRole('navigation', { name: 'Screens' }), screen).click();
  const open = (name) => () => page.locator(`main a.item-title:text-is("${name}"):visible`).click();
  const box = () => page.locator('main input[type=search]:visible').last();
  const type = (text) => () => box().fill(text);
  const choose = (menu, label) => () => select(page, menu).selectOption({ label });
  return [
    ['Bots', go('Bots'), 'main a.item-title', 'bench0'],
    ['A bot', open('bench0'), 'main .tick-row', 'server'],
    ["A bot's abilities, searched", type('server999'), 'main .tick-row', 'server999'],
    ['Abilities', go('Abilities'), 'main a.item-title', 'server0'],
    ['Abilities, searched', type('server999'), 'main a.item-title', 'server999'],
    ['An ability', open('server999'), 'main li', 'Tool 1'],
    ['Settings', go('Settings'), 'main label', 'Days to keep activity'],
    ['Activity', go('Activity'), CALLS],
    ['Activity, one bot, with its chart', choose('Bot', 'bench0'), CHART],
    ['Activity, its failures', choose('Outcome', 'Failed'), CALLS],
    ['Activity, those searched', type('record5000x'), CALLS, 'record5000x'],
    ['Activity, two letters that no call has', type('zq'), 'main .empty', 'Nothing matches'],
    [null, () => page.getByRole('button', { name: 'Show everything' }).click(), CHART],
    ['Activity, a common word', type('saved'), CALLS],
    ['Activity, another, with its chart', type('東京'), CHART],
    ['Activity, the first answer to a slow search', type('server__server'), 'main:not(:has([aria-label=Calls]))'],
  ];
}

/** Gives each step's name and median time. Every round has a new page, which has nothing cached. */
export async function timeScreens(scope, kitbag) {
  const openPage = await launchBrowser(scope);
  const taken = new Map();
  for (let round = 0; round < ROUNDS; round += 1) {
    const page = await openPage(kitbag, { viewport: { width: 1100, height: 760 } });
    for (const [name, ...step] of steps(page)) {
      await sleep(PAUSE_MS);
      const ms = await paintedMs(page, ...step);
      if (name) taken.set(name, [...(taken.get(name) ?? []), ms]);
    }
    await page.close();
  }
  return [...taken].map(([name, all]) => [name, median(all)]);
}
