// Measures the desktop app from launch to usable, beside an empty Tauri window, and prints a table.
// Both are timed from outside, by the screen: a launch is over when the screen looks as it does once all has settled,
// which for Kitbag is its first page with its data. The empty window is `src-tauri/examples/empty-window.rs`. It is timed
// with Tauri's defaults, and again with OpenGL switched off, as Kitbag has it.
import assert from 'node:assert/strict';
import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { defer } from '../tests/support/cleanup.mjs';
import { KITBAG_DESKTOP } from '../tests/support/paths.mjs';
import { Program } from '../tests/support/processes.mjs';
import { PATIENCE_MS, until } from '../tests/support/wait.mjs';
import { prepareDesktop } from '../tests/window/desktop.mjs';
import { median, printTable } from './figures.mjs';
import { inScope } from './timing.mjs';

const EMPTY_WINDOW = join(dirname(KITBAG_DESKTOP), 'examples/empty-window');
const BETWEEN_LOOKS_MS = 4;
const SETTLED_AFTER_MS = 3000;
/** Reading every row would take the processor from what is being timed. No line of text fits between these. */
const ROW_STEP = 8;
/** The left of the screen, which leaves out the scroll bar: that fades away long after the page is usable. */
const COLUMNS = 1160;
const BYTES_PER_PIXEL = 4;
/** Text and shadows are not smoothed in exactly the same way each time. */
const SAME_SHADE = 32;
const STRAY_PIXELS = 16;

/** Gives a function that samples the screen, from its XWD file. */
function watchScreen(scope, path) {
  const header = readFileSync(path);
  const [headerSize, height, rowSize, colours] = [0, 20, 48, 76].map((offset) => header.readUInt32BE(offset));
  const [start, rows, kept] = [headerSize + colours * 12, Math.floor(height / ROW_STEP), COLUMNS * BYTES_PER_PIXEL];
  const file = openSync(path);
  defer(scope, () => closeSync(file));
  return () => {
    const sample = Buffer.allocUnsafe(rows * kept);
    for (let row = 0; row < rows; row++) readSync(file, sample, row * kept, kept, start + row * ROW_STEP * rowSize);
    return sample;
  };
}

/** Compares the green of each pixel. */
function looksAlike(one, other) {
  let differing = 0;
  for (let at = 1; at < one.length && differing <= STRAY_PIXELS; at += BYTES_PER_PIXEL) {
    if (Math.abs(one[at] - other[at]) > SAME_SHADE) differing++;
  }
  return differing <= STRAY_PIXELS;
}

/** The processor time that the web view has had, in hundredths of a second. */
function workDone(desktop) {
  const ticks = ({ pid }) => readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return desktop
    .webViewProcesses()
    .flatMap(ticks)
    .reduce((sum, part) => sum + Number(part), 0);
}

/** A still screen is not enough: a window is blank for as long as its web view is starting. */
async function settledPicture(desktop, look) {
  await until('the web view to start', () => desktop.webViewProcesses().length === 2);
  return until('the window to settle', async () => {
    const [picture, work] = [look(), workDone(desktop)];
    await sleep(SETTLED_AFTER_MS);
    return workDone(desktop) === work && looksAlike(picture, look()) && picture;
  });
}

async function timeUntil(look, picture, started) {
  while (!looksAlike(look(), picture)) {
    assert.ok(performance.now() - started < PATIENCE_MS, 'the window never looked as it did the first time');
    await sleep(BETWEEN_LOOKS_MS);
  }
  return performance.now() - started;
}

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '9' }, seconds: { type: 'string' } } });
const rounds = Number(values.rounds);
assert.ok(Number.isInteger(rounds) && rounds > 0, '--rounds takes a whole number above zero');
assert.ok(existsSync(EMPTY_WINDOW), `${EMPTY_WINDOW} is missing. Build it with --example empty-window.`);

await inScope(async (scope) => {
  const { kitbag, desktop } = await prepareDesktop(scope);
  await desktop.parkPointer();
  const look = watchScreen(scope, desktop.screenFile);
  await kitbag.start();
  for (let n = 0; n < 20; n++) await kitbag.addServer(`server-${n}`, { transport: 'stdio', command: 'true' });
  await kitbag.stop();

  async function launch({ command, env }, whileOpen) {
    const started = performance.now();
    const program = new Program(scope, command, [], { env: { ...kitbag.env, ...env } });
    const result = await whileOpen(program, started);
    await program.stop();
    await until('the web view to end', () => desktop.webViewProcesses().length === 0);
    return result;
  }

  const subjects = [
    { command: EMPTY_WINDOW, title: 'Tauri App', times: [] },
    { command: EMPTY_WINDOW, title: 'Tauri App', times: [], env: { WEBKIT_DISABLE_COMPOSITING_MODE: '1' } },
    { command: KITBAG_DESKTOP, title: 'Kitbag', times: [] },
  ];
  for (const subject of subjects) {
    subject.picture = await launch(subject, async (program) => {
      await desktop.windowOf(program, subject.title);
      return settledPicture(desktop, look);
    });
  }
  for (let round = 0; round < rounds; round++) {
    for (const subject of round % 2 ? subjects.toReversed() : subjects) {
      subject.times.push(await launch(subject, (_, started) => timeUntil(look, subject.picture, started)));
    }
  }

  const [usual, withoutOpenGl, own] = subjects.map(({ times }) => median(times));
  const beside = (title, empty) => [title, empty.toFixed(0), `${own.toFixed(0)} (${(own / empty).toFixed(2)}×)`];
  console.log(`\nMedians of ${rounds} interleaved launches, with 20 servers.\n`);
  printTable([
    ['Launch to usable (ms)', 'Empty Tauri window', 'Kitbag'],
    beside("With Tauri's defaults", usual),
    beside('With OpenGL off', withoutOpenGl),
  ]);
});
