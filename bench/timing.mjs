// Timing work from outside: a request or a command by the clock, and a screen from the input to the painted result.
import { median } from './figures.mjs';

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** Runs `work` in a scope, as the tests' helpers take one, and then undoes what they set up. */
export async function inScope(work) {
  let cleanUp;
  return work({ after: (undo) => (cleanUp = undo) }).finally(() => cleanUp?.());
}

export async function elapsedMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of what `measure` gives. */
export async function medianOf(rounds, measure) {
  const taken = [];
  while (taken.length < rounds) taken.push(await measure(taken.length));
  return median(taken);
}

export const medianMs = (rounds, work) => medianOf(rounds, (round) => elapsedMs(() => work(round)));

/** The time from the click, key or paste in `act` to the paint of something that fits `selector` and holds `text`. */
export async function paintedMs(page, act, selector, text = '') {
  await page.evaluate(watchForPaint, { selector, text });
  await act();
  return page.evaluate(() => globalThis.painted);
}

/** Runs in the page. */
function watchForPaint({ selector, text }) {
  const { addEventListener, document, requestAnimationFrame } = globalThis;
  const shows = (element) => element.textContent.includes(text) && element.checkVisibility();
  globalThis.painted = (async () => {
    const input = await new Promise((resolve) => {
      for (const type of ['pointerup', 'keydown', 'input'])
        addEventListener(type, resolve, { capture: true, once: true });
    });
    do {
      if (performance.now() - input.timeStamp > 60_000) throw new Error(`Never shown: ${selector} ${text}`);
      await new Promise(requestAnimationFrame);
    } while (![...document.querySelectorAll(selector)].some(shows));
    // A task that a frame's callback queues runs once that frame is painted.
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - input.timeStamp;
  })();
}
