// A long chat, with a scripted model.
import { messageBox } from '../../tests/browser/chat-setup.mjs';
import { link, visit } from '../../tests/browser/page.mjs';
import { startModel } from '../../tests/support/model.mjs';
import { medianMs, medianOf, paintedMs } from '../timing.mjs';
import { command } from './command.mjs';

const reply = (question) => `## On ${question}

Here are **three** things to try, with \`code\` and a [link](#more).

- The first is quick.
- The second is thorough.

| Way | Minutes |
|---|---|
| Quick | 2 |

That is all on ${question}.`;

export const chat = {
  title: 'A 500-message chat',
  size: 500,
  async measure({ scope, kitbag, size, openPage }) {
    const model = await startModel(scope, [], { otherwise: ({ messages }) => reply(messages.at(-1).text) });
    const bot = await kitbag.post('/api/bots', { name: 'Helper', model: model.settings() });
    const { id } = await kitbag.post(`/api/bots/${bot.id}/conversations`);
    const send = (text) => kitbag.post(`/api/bots/${bot.id}/messages`, { text, conversation_id: id });
    for (let turn = 0; turn < size / 2; turn += 1) await send(`question ${turn}`);
    const taken = {
      'Reading it, API': await medianMs(5, () => kitbag.get(`/api/conversations/${id}`)),
      '`kitbag conversations show`': await medianMs(5, () => command(kitbag, ['conversations', 'show', id])),
      'One more message, API': await medianMs(5, () => send('the last')),
    };

    let page;
    taken['Opening it, window'] = await medianOf(3, async () => {
      await page?.close();
      page = await openPage(kitbag);
      await visit(page, 'Bots');
      return paintedMs(page, () => link(page, 'Helper').click(), '.turn:last-child', 'That is all on the last.');
    });
    taken['A key typed, window'] = await medianOf(5, (round) =>
      paintedMs(page, () => page.keyboard.press(`${round}`), '.composer textarea', `${round}`),
    );
    taken['One more message, window'] = await medianOf(3, async (round) => {
      await messageBox(page).fill(`round ${round}`);
      await page.locator('button[aria-label=Send]').waitFor();
      return paintedMs(page, () => page.keyboard.press('Enter'), '.turn:last-child', `That is all on round ${round}.`);
    });
    return taken;
  },
};
