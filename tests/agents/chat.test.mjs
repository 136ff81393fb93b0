import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { callTool } from '../support/model.mjs';
import { until } from '../support/wait.mjs';
import { AGENTS } from './agents.mjs';
import { conversation, setUp } from './setup.mjs';

for (const agent of AGENTS) {
  describe(agent.provider, () => {
    test('a ticked tool is called through the gateway, and recorded on the reply', async (t) => {
      const { model, fixture, proxy, say } = await setUp(t, agent);
      model.say(
        { text: 'Let me look.', ...callTool(agent.offered('mcp__notes__echo'), { text: 'milk' }) },
        'Buy milk.',
      );

      const reply = await say('What is on my list?');

      assert.equal(reply.text, 'Let me look.\n\nBuy milk.');
      assert.deepEqual(
        fixture.calls().map((call) => [call.name, call.arguments]),
        [['echo', { text: 'milk' }]],
      );
      assert.match(model.lastRequest.messages.find(({ role }) => role === 'tool').text, /milk/);
      assert.deepEqual(
        reply.tool_calls.map(({ name, status }) => [name, status]),
        [['mcp__notes__echo', 'ok']],
      );
      assert.match(model.lastRequest.system, /# Connected apps[^#]*notes/i);
      assert.deepEqual(proxy.targets, []);
    });

    test('a risky call waits for its card, and a denied one never runs', async (t) => {
      const { kitbag, model, fixture, say } = await setUp(t, agent);
      const write = (text) => callTool(agent.offered('mcp__notes__write'), { text });
      model.say(write('first'), write('second'), 'Done.');

      const reply = say('Write two notes.');
      await kitbag.resolve(await kitbag.waitingCard(), 'deny', { message: 'Not that one' });
      await kitbag.resolve(await kitbag.waitingCard(), 'allow_once');

      assert.equal((await reply).text, 'Done.');
      assert.deepEqual(
        fixture.calls().map((call) => call.arguments.text),
        ['second'],
      );
      assert.match(model.lastRequest.messages.find(({ role }) => role === 'tool').text, /Not that one/);
    });

    test('a turn ends at its limit of rounds, and says so', async (t) => {
      const { model, say, agentProcesses } = await setUp(t, agent);
      model.say(...Array(40).fill(callTool(agent.offered('mcp__notes__echo'))));

      const { ending, text, tool_calls } = await say('Loop');

      assert.deepEqual([ending, tool_calls.map(({ status }) => status)], ['limit', Array(25).fill('ok')]);
      assert.match(text, /limit of 25 rounds/);
      await until('the program to end', () => agentProcesses().length === 0);
    });

    test('a later message is sent with the earlier ones, in order', async (t) => {
      const { model, say } = await setUp(t, agent);
      model.say('Noted.', 'Teal.', 'Still teal.');

      const { conversation_id } = await say('My colour is teal.');
      await say('What is my colour?', { conversation_id });
      const reply = await say('And now?', { conversation_id });

      assert.equal(reply.text, 'Still teal.');
      assert.equal(model.requests.length, 3);
      assert.deepEqual(conversation(model.lastRequest), [
        ['user', 'My colour is teal.'],
        ['assistant', 'Noted.'],
        ['user', 'What is my colour?'],
        ['assistant', 'Teal.'],
        ['user', 'And now?'],
      ]);
    });

    test("the bot's model is the one that is asked", async (t) => {
      const { model, say } = await setUp(t, agent, { name: 'scripted-small' });
      model.say('Hello.');
      await say('Hello');
      assert.equal(model.lastRequest.model, 'scripted-small');
    });

    test('a tool with a long name keeps within 64 characters, and can be called', async (t) => {
      const tools = [{ name: 'long'.repeat(13), does: 'echo', annotations: { readOnlyHint: true } }];
      const { model, fixture, say } = await setUp(t, agent, { script: { tools } });
      const offered = (request) => request.tools.find(({ name }) => name.includes('longlong')).name;
      model.say((request) => callTool(offered(request)), 'Done.');

      await say('Go.');

      assert.ok(offered(model.lastRequest).length <= 64, offered(model.lastRequest));
      assert.equal(fixture.calls()[0].name, tools[0].name);
    });

    test('the start of a huge result reaches the model', async (t) => {
      const { model, say } = await setUp(t, agent);
      model.say(callTool(agent.offered('mcp__notes__echo'), { text: 'quince\n'.repeat(30_000) }), 'Done.');

      await say('Go.');

      const { text } = model.lastRequest.messages.find(({ role }) => role === 'tool');
      assert.match(text, /(quince\n){2000}/);
      assert.ok(text.length < 60_000);
    });

    test('Stop ends the program, and keeps what it had written', async (t) => {
      const { kitbag, model, bot, say, agentProcesses } = await setUp(t, agent);
      const { id } = await kitbag.post(`/api/bots/${bot.id}/conversations`);
      const isWritten = async () => JSON.stringify(await kitbag.get(`/api/conversations/${id}`)).includes('Once upon');
      model.say({ text: 'Once upon', hang: true });
      const reply = say('Tell me a story.', { conversation_id: id });
      await until('the start of the reply', isWritten);
      assert.ok(agentProcesses().length > 0);

      await kitbag.post(`/api/conversations/${id}/stop`);

      assert.equal((await reply).text, 'Once upon');
      await until('the program to end', () => agentProcesses().length === 0);
    });

    test('the program does not outlive Kitbag', async (t) => {
      const { kitbag, model, trySaying, agentProcesses } = await setUp(t, agent);
      model.say({ text: 'Thinking', hang: true });
      const answer = trySaying('Take your time.').catch(() => {});
      await until('the model to be asked', () => model.lastRequest);
      assert.ok(agentProcesses().length > 0);

      await kitbag.kill();

      await until('the program to end', () => agentProcesses().length === 0);
      await answer;
    });
  });
}
