// The server and its child ignore a closed input and SIGTERM. tests/api/processes has the other ways to end a server.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { stdioFixture } from '../support/fixture.mjs';
import { startKitbag } from '../support/kitbag.mjs';
import { isAlive } from '../support/processes.mjs';
import { rawCall } from './setup.mjs';

const SIGKILL = 1n << 8n;
const statusOf = (pid, field) => readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\w+)`)[1];

/** On a busy machine a process that has been killed may wait a while for its turn to die. */
function survives(pid) {
  try {
    return isAlive(pid) && (BigInt(`0x${statusOf(pid, 'ShdPnd')}`) & SIGKILL) === 0n;
  } catch {
    return isAlive(pid);
  }
}

describe('nothing survives three seconds', { concurrency: true }, () => {
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`after ${signal}, in the sandbox or out of it`, async (t) => {
      const kitbag = await startKitbag(t, { keychain: 'no-bus' });
      const bot = await kitbag.addBot('bot', { all_servers: true });
      const pids = [];
      for (const [name, full] of Object.entries({ inside: false, outside: true })) {
        const fixture = stdioFixture(t, { stubborn: true });
        await kitbag.addServer(name, { ...fixture.definition, access: { full } });
        const { result } = await rawCall(kitbag, bot, `mcp__${name}__identify`);
        const { pid, childPid } = JSON.parse(result.content[0].text);
        assert.ok(survives(pid) && survives(childPid));
        const filters = (pid) => Number(statusOf(pid, 'Seccomp_filters'));
        assert.equal(filters(childPid) > filters(kitbag.program.pid), !full, 'whether it is in the sandbox');
        pids.push(...fixture.starts().flatMap((start) => [start.pid, start.childPid]));
      }

      await Promise.all([kitbag.stop(signal), sleep(3000).then(() => assert.deepEqual(pids.filter(survives), []))]);
    });
  }
});
