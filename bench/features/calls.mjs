// Tool calls through the gateway.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { LEGACY, MODERN, startServer } from '../../tests/protocol/scripted/server.mjs';
import { MIB } from '../../tests/resilience/setup.mjs';
import { defer } from '../../tests/support/cleanup.mjs';
import { callForText, connectOverHttp } from '../../tests/support/clients.mjs';
import { httpFixture } from '../../tests/support/fixture.mjs';
import { KITBAG } from '../../tests/support/paths.mjs';
import { connect } from '../gateway-bench.mjs';
import { medianMs, times } from '../timing.mjs';

const ECHO_SERVER = { command: process.execPath, args: [join(import.meta.dirname, '../echo-server.mjs')] };
/** The bytes of text that, once escaped and wrapped, are just under the limit on a message. */
const LARGEST_TEXT = 61 * MIB;

async function botWith(kitbag, name, definition) {
  const servers = [await kitbag.connectServer(name, definition)];
  return kitbag.addBot(name, { servers, approval_mode: 'never_ask' });
}

/** The median time of one call over HTTP and through the bridge, once the server has started. */
async function timeCall(kitbag, bot, rounds, call, check) {
  const variables = Object.entries(kitbag.env).map((pair) => pair.join('='));
  const ways = {
    HTTP: { url: `${kitbag.url}/mcp`, token: bot.token },
    Bridge: { command: ['env', '-i', '-C', kitbag.userHome, ...variables, KITBAG, 'bridge', '--bot', bot.id] },
  };
  const taken = {};
  for (const [way, target] of Object.entries(ways)) {
    const client = await connect(target);
    defer(kitbag.scope, client.close);
    check(await client.request('tools/call', call));
    taken[way] = await medianMs(rounds, () => client.request('tools/call', call));
  }
  return taken;
}

function timeBlob(kitbag, bot, rounds, bytes) {
  const call = { name: 'mcp__echo__blob', arguments: { bytes } };
  return timeCall(kitbag, bot, rounds, call, ({ content }) => assert.equal(content[0].text.length, bytes));
}

export const largeResult = {
  title: 'A 64 MiB result',
  size: LARGEST_TEXT,
  measure: async ({ kitbag, size }) => timeBlob(kitbag, await botWith(kitbag, 'echo', ECHO_SERVER), 2, size),
};

export const structuredResult = {
  title: 'A result of 2,000 trees, each 120 deep',
  size: 2000,
  async measure({ scope, kitbag, size }) {
    const tree = (index) => `${'{"at":1.5,"in":['.repeat(60)}"leaf ${index}"${']}'.repeat(60)}`;
    const result = `{"content":[],"structuredContent":{"trees":[${times(size, tree)}]}}`;
    const { definition } = await startServer(scope, { tools: { trees: () => result } });
    const check = ({ structuredContent }) => assert.equal(structuredContent.trees.length, size);
    return timeCall(kitbag, await botWith(kitbag, 'deep', definition), 5, { name: 'mcp__deep__trees' }, check);
  },
};

export const secrets = {
  title: '1,000 stored secrets',
  size: 1000,
  async measure({ kitbag, size }) {
    const key = () => `sk-${crypto.randomUUID()}`;
    const keys = (count) => Object.fromEntries(times(count, (index) => [`KEY_${index}`, key()]));
    for (const name of times(10, (index) => `holder${index}`)) {
      await kitbag.addServer(name, { command: 'notes', env: keys(size / 10) });
    }
    const bot = await botWith(kitbag, 'echo', ECHO_SERVER);
    const [small, large] = [await timeBlob(kitbag, bot, 300, 20), await timeBlob(kitbag, bot, 9, MIB)];
    return {
      'A small call, HTTP': small.HTTP,
      'A 1 MiB result, HTTP': large.HTTP,
      'Saving one more, API': await medianMs(5, (round) =>
        kitbag.addServer(`more${round}`, { command: 'notes', env: keys(1) }),
      ),
    };
  },
};

export const remoteServer = {
  title: 'A remote server, 1 MiB each way',
  size: MIB,
  async measure({ scope, kitbag, size }) {
    const bot = await botWith(kitbag, 'remote', (await httpFixture(scope)).definition);
    const call = { name: 'mcp__remote__echo', arguments: { text: ''.padEnd(size, 'Some "words".\n') } };
    return timeCall(kitbag, bot, 7, call, ({ content }) => assert.equal(content[0].text, call.arguments.text));
  },
};

export const eras = {
  title: 'The official client, 100 kB each way',
  size: 100_000,
  async measure({ scope, kitbag, size }) {
    const text = ''.padEnd(size, 'Some "words".\n');
    const taken = {};
    for (const [index, version] of [LEGACY, MODERN].entries()) {
      const bot = await botWith(kitbag, `era${index}`, (await startServer(scope, { version })).definition);
      for (const [botVersion, mode] of [
        [LEGACY, 'legacy'],
        [MODERN, { pin: MODERN }],
      ]) {
        const client = await connectOverHttp(kitbag, bot, { sdk: 2, clientOptions: { versionNegotiation: { mode } } });
        const call = async () => assert.equal(await callForText(client, `mcp__era${index}__echo`, { text }), text);
        taken[`A ${botVersion} bot, a ${version} server`] = await medianMs(31, call);
      }
    }
    return taken;
  },
};
