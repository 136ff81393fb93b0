import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serveOnLoopback } from '../support/http.mjs';
import { PYTHON } from '../support/paths.mjs';

/** scripts/soak runs these tests at their full size. */
export const IS_FULL = process.env.KITBAG_SOAK === 'full';
export const MIB = 2 ** 20;

/** A server whose tools are each one way to misbehave. `args` are described in unruly-server.mjs. */
export function unrulyServer(...args) {
  return { command: process.execPath, args: [join(import.meta.dirname, 'unruly-server.mjs'), ...args] };
}

/** `VmRSS` is what a process holds now, and `VmHWM` the most that it ever held. In MiB. */
export function memoryOf({ pid }, field) {
  return Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(new RegExp(`${field}:\\s+(\\d+)`))[1]) / 1024;
}

function processorSecondsOf({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
  return (Number(user) + Number(system)) / 100;
}

/**
 * Resolves with what `action` does, which may grow Kitbag by `mib` at its peak and keep it busy for `seconds`.
 * That is processor time, which a busy machine does not stretch, with room for a debug build on a slow one.
 */
export async function withinCaps({ program }, { mib, seconds }, action) {
  const RESET_PEAK = '5';
  writeFileSync(`/proc/${program.pid}/clear_refs`, RESET_PEAK);
  const [memory, time] = [memoryOf(program, 'VmRSS'), processorSecondsOf(program)];
  const outcome = await action();
  const [grown, spent] = [memoryOf(program, 'VmHWM') - memory, processorSecondsOf(program) - time];
  assert.ok(grown < mib && spent < seconds, `Kitbag grew by ${grown} MiB, and worked for ${spent} s`);
  return outcome;
}

/** The first row that a query gives, as text. */
export function askDatabase(file, sql) {
  const script = 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone())';
  return execFileSync(PYTHON, ['-c', script, file, sql], { encoding: 'utf8' }).trim();
}

export const openFilesOf = ({ pid }) => readdirSync(`/proc/${pid}/fd`).length;

/** The same numbers from 0 up to 1 for the same seed. */
export function seededRandom(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

export const callMessage = (name, args = {}, id = 1) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: args },
});

/** Calls a tool with no SDK in between, and resolves with the whole JSON-RPC answer. */
export async function rawCall(kitbag, bot, name, args) {
  const { body } = await kitbag.request('POST', '/mcp', callMessage(name, args), { token: bot.token });
  kitbag.answers.length = 0;
  return body;
}

/** As `serveOnLoopback`, for an async `handle` whose caller may be killed halfway through a request. */
export function serveThroughKills(scope, handle) {
  return serveOnLoopback(scope, (request, response) =>
    handle(request, response).catch((error) => assert.equal(error.code, 'ECONNRESET', error)),
  );
}
