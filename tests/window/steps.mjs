// What a person does in the window.
import { stdioFixture } from '../support/fixture.mjs';
import { until } from '../support/wait.mjs';

export const PASTE_BOX = 'Paste from a README';

export const EXITED_CLEANLY = { code: 0, signal: null };

export async function addBotWithServer(kitbag, { fixture = stdioFixture(kitbag.scope), name = 'Writer' } = {}) {
  return kitbag.addBot(name, { servers: [await kitbag.addServer('notes', fixture.definition)] });
}

export async function paste({ desktop, page }, text) {
  await desktop.copy(text);
  await page.paste(PASTE_BOX);
}

/** Ticks a bot at the end of Connect, and resolves with the server. */
export async function tick({ kitbag, page }, bot) {
  await page.shows(/is connected/);
  await page.click('checkbox', bot.name);
  const id = await until('the tick to be saved', async () => (await kitbag.get(`/api/bots/${bot.id}`)).server_ids[0]);
  await page.click('button', 'Done');
  return kitbag.get(`/api/mcp/servers/${id}`);
}

export function openCard({ page }) {
  return page.click('button', /1 waiting/);
}

export async function quit({ page }) {
  await page.click('link', 'Settings');
  // The window may be gone before WebDriver has answered.
  await page.click('button', 'Quit Kitbag').catch(() => {});
}
