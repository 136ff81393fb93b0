// Bundles in the real window, whose web view treats files unlike a browser.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { manifest, zip } from '../support/bundles.mjs';
import { Program, run } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';
import { openApp } from './desktop.mjs';

test('a bundle that is picked opens, and one that is dragged onto the paste box installs', async (t) => {
  const { kitbag, page } = await openApp(t);
  const [picked, dragged] = ['Picked', 'Dragged'].map((name) => {
    const path = join(kitbag.userHome, `${name} "é".mcpb`);
    writeFileSync(path, zip(manifest({ display_name: name })));
    return path;
  });
  await page.shows(/Open a bundle/);
  await page.pickFile(picked);
  await page.shows(/Picked[^]*Searches the notes/);
  await page.click('button', 'Discard');

  const { env } = kitbag;
  const mouse = (...steps) => run(t, 'xdotool', steps.map(String), { env });
  const source = new Program(t, '/usr/bin/python3', [join(import.meta.dirname, 'drag_source.py'), dragged], { env });
  await source.printed(/ready/);
  await mouse('mousemove', 10, 10, 'mousedown', 1, 'mousemove', 30, 30, 'mousemove', 50, 50);
  await source.printed(/dragging/);
  let x = 600;
  const hover = () => mouse('mousemove', (x += 1), 260);
  await page.evaluate(() => {
    window.offers = 0;
    addEventListener('dragover', ({ target }) => (window.offers += target.className === 'bundle-drop'));
  });
  // The source hears of an offer only with the answer to a later move, and drops nothing until it has.
  await until('the page to offer to take it', async () => {
    await hover();
    return (await page.evaluate(() => window.offers)) >= 4;
  });
  await mouse('mouseup', 1);

  await page.click('button', 'Connect');
  await page.shows(/Dragged is connected/);
  assert.doesNotMatch(await page.text(), /Drop a bundle here/);
});
