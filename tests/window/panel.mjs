// The parts of a desktop that some lack: a tray, and notifications.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Program, run } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';

/** Debian's own Python is the one that has GLib. */
async function startStandIn({ scope, env }, script) {
  const program = new Program(scope, '/usr/bin/python3', [join(import.meta.dirname, script)], { env });
  await program.printed(/^ready$/m);
  const latest = () => JSON.parse(program.stdout.split('\n').at(-2) ?? 'null');
  return { program, latest };
}

export async function startTray(kitbag) {
  const { program, latest } = await startStandIn(kitbag, 'tray_host.py');
  return {
    /** Resolves with `{ picture, tooltip, menu }` once the menu has these lines above the two that it always has. */
    async shows(...lines) {
      const wanted = [...lines, 'Open Kitbag', 'Quit Kitbag'];
      const isShown = () => JSON.stringify(latest()?.menu) === JSON.stringify(wanted);
      await until('the tray', isShown).catch(() => assert.deepEqual(latest()?.menu, wanted, program.stderr));
      return latest();
    },
    choose: (label) => program.child.stdin.write(`${label}\n`),
    click: () => program.child.stdin.write('\n'),
  };
}

/** Resolves with a function that gives the latest `{ body, actions }`. */
export async function startPlainNotifications(kitbag) {
  return (await startStandIn(kitbag, 'plain_notifications.py')).latest;
}

/** A real notification service: dunst. */
export async function startNotifications({ scope, env }) {
  const dunst = new Program(scope, 'stdbuf', ['-oL', 'dunst', '-print'], { env });
  const control = async (...args) => (await run(scope, 'dunstctl', args, { env })).stdout.trim();
  const showing = (count) =>
    until(`${count} notifications`, async () => (await control('count', 'displayed')) === `${count}`);
  await showing(0);
  return {
    showing,
    printed: (pattern) => dunst.printed(pattern),
    click: () => control('action'),
    dismiss: () => control('close'),
  };
}
