// What the .deb adds to the programs. Only scripts/check-install runs this, as it needs the package installed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { KITBAG_DESKTOP } from '../support/paths.mjs';
import { Program } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';
import { prepareDesktop } from '../window/desktop.mjs';

const MENU_ENTRY = '/usr/share/applications/kitbag.desktop';
const field = (name) => readFileSync(MENU_ENTRY, 'utf8').match(new RegExp(`^${name}=(.*)$`, 'm'))[1];
const output = (command, args, env) => execFileSync(command, args, { env, encoding: 'utf8' });

test('the menu entry is valid, has its icons, and opens a window that the desktop can match to it', async (t) => {
  assert.equal(output('desktop-file-validate', [MENU_ENTRY]), '');
  for (const icon of [`scalable/apps/${field('Icon')}.svg`, `128x128/apps/${field('Icon')}.png`]) {
    assert.ok(existsSync(`/usr/share/icons/hicolor/${icon}`), icon);
  }

  const { kitbag, desktop } = await prepareDesktop(t);
  new Program(t, 'sh', ['-c', 'exec gio launch "$0" >/dev/null 2>&1', MENU_ENTRY], { env: kitbag.env });
  await kitbag.attach();
  const { pid } = desktop.processes().find(({ argv }) => KITBAG_DESKTOP.endsWith(argv[0]));
  const window = await desktop.windowOf({ pid, exit: null });
  await until('the window to be listed', () => output('wmctrl', ['-lx'], kitbag.env));
  assert.match(
    output('wmctrl', ['-lx'], kitbag.env),
    new RegExp(`${Number(window).toString(16)} .* ${field('StartupWMClass')}\\.`),
  );
});

test('each shell finds the completions of this version', () => {
  for (const [shell, file] of [
    ['bash', 'bash-completion/completions/kitbag'],
    ['zsh', 'zsh/vendor-completions/_kitbag'],
    ['fish', 'fish/vendor_completions.d/kitbag.fish'],
  ]) {
    assert.equal(readFileSync(`/usr/share/${file}`, 'utf8'), output('kitbag', ['completions', shell]));
  }
});
