import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { KITBAG } from '../../tests/support/paths.mjs';

/** Runs a `kitbag` command that must succeed. Unlike the tests' own way, it sees the end without polling. */
export async function command({ env, userHome }, args, input) {
  const child = spawn(KITBAG, args, { env, cwd: userHome });
  child.stdin.end(input);
  const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  assert.equal(code, 0, stderr);
  return stdout;
}
