// A scratch user's desktop: a screen with a window manager, a browser, and the real app on it.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { defer } from '../support/cleanup.mjs';
import { freePort } from '../support/http.mjs';
import { prepareKitbag } from '../support/kitbag.mjs';
import { KITBAG_DESKTOP } from '../support/paths.mjs';
import { Program, processesWithHome, run } from '../support/processes.mjs';
import { until } from '../support/wait.mjs';
import { drive } from './webdriver.mjs';

/** Resolves with `{ kitbag, desktop }`. Kitbag is not yet running. */
export async function prepareDesktop(scope, options) {
  const kitbag = await prepareKitbag(scope, options);
  const desktop = new Desktop(scope, kitbag);
  await desktop.start();
  return { kitbag, desktop };
}

/** The same with the app open, and with its `program`, `window` and `page`. */
export async function openApp(scope, options) {
  const { kitbag, desktop } = await prepareDesktop(scope, options);
  const app = await desktop.open();
  await kitbag.attach();
  return { kitbag, desktop, ...app };
}

class Desktop {
  #scope;
  #kitbag;
  #env;
  #root;

  constructor(scope, kitbag) {
    this.#scope = scope;
    this.#kitbag = kitbag;
    this.#env = kitbag.env;
    this.#root = dirname(kitbag.userHome);
  }

  async start() {
    const args = ['-displayfd', '1', '-screen', '0', '1280x900x24', '-nolisten', 'tcp', '-noreset'];
    args.push('-fbdir', this.#root);
    const screen = this.#start('Xvfb', args);
    defer(this.#scope, () => screen.stop()); // Killed, it would leave its socket behind.
    await until('the screen', () => screen.stdout.endsWith('\n'));
    Object.assign(this.#env, { DISPLAY: `:${screen.stdout.trim()}`, NO_AT_BRIDGE: '1' });
    await this.#start('openbox', ['--sm-disable', '--startup', 'echo ready']).printed(/^ready$/m);
    this.#installBrowser();
  }

  /** The screen's pixels as they are now, in XWD format. */
  get screenFile() {
    return join(this.#root, 'Xvfb_screen0');
  }

  /** It notes each address and follows it, redirects included. The tests give it only their own servers' addresses. */
  #installBrowser() {
    const folder = join(this.#root, 'bin');
    const script = [
      '#!/bin/sh',
      `cd '${this.#root}'`,
      `printf '%s\\n' "$1" >>visits`,
      'while [ -e hold ]; do sleep 0.1; done',
      `exec curl --silent --location --noproxy '*' -- "$1"`,
    ];
    mkdirSync(folder);
    writeFileSync(join(folder, 'xdg-open'), script.join('\n'), { mode: 0o755 });
    this.#env.PATH = [folder, this.#env.PATH].join(delimiter);
  }

  /** The browser follows no address until the returned function is called. */
  holdBrowser() {
    const hold = join(this.#root, 'hold');
    writeFileSync(hold, '');
    return () => rmSync(hold);
  }

  /** The addresses that the person's browser has been given. */
  visits() {
    const file = join(this.#root, 'visits');
    return existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n') : [];
  }

  /** Starts the app as a person does. `env` adds to the environment. */
  launch(env, args = []) {
    const options = { env: { ...this.#env, ...env }, cwd: this.#kitbag.userHome };
    return new Program(this.#scope, KITBAG_DESKTOP, args, options);
  }

  /** Starts the app under WebDriver, which can drive only its first window. */
  async open(env) {
    const target = `127.0.0.1:${await freePort()}`;
    const program = this.launch({ TAURI_WEBVIEW_AUTOMATION: 'true', WEBKIT_INSPECTOR_SERVER: target, ...env });
    const window = await this.windowOf(program);
    return { program, window, page: await drive(this.#scope, target, this.#env) };
  }

  /** Resolves with the id of the program's window, once it has exactly one on the screen, with this title. */
  windowOf(program, title = 'Kitbag') {
    return until(`a window titled ${title}`, async () => {
      assert.equal(program.exit, null, `the app has exited:\n${program.output}`);
      const windows = await this.windowsOf(program);
      return windows.length === 1 && (await this.#xdotool('getwindowname', windows[0])) === title && windows[0];
    });
  }

  async windowsOf({ pid }) {
    return (await this.#xdotool('search', '--onlyvisible', '--pid', `${pid}`)).split('\n').filter(Boolean);
  }

  /** Resolves with the one desktop app that something else has started. */
  startedApp() {
    return until('the desktop app to be started', () => {
      const apps = this.processes().filter(({ argv }) => argv[0] === KITBAG_DESKTOP);
      return apps.length === 1 && { ...apps[0], exit: null };
    });
  }

  webViewProcesses() {
    return this.processes().filter(({ argv }) => /WebKit\w+Process$/.test(argv[0]));
  }

  /** Closes the program's window, and waits until it is off the screen. */
  async closeWindowOf(program, title) {
    await this.close(await this.windowOf(program, title));
    await until('the window to close', async () => (await this.windowsOf(program)).length === 0);
  }

  /** Such as "800x600". */
  async sizeOf(window) {
    return (await this.#xdotool('getwindowgeometry', window)).match(/Geometry: (\S+)/)?.[1];
  }

  resize(window, size) {
    return this.#xdotool('windowsize', '--sync', window, ...size.split('x'));
  }

  toggleMaximized(window) {
    return this.#wmctrl('-r', window, '-b', 'toggle,maximized_vert,maximized_horz');
  }

  parkPointer() {
    return this.#xdotool('mousemove', '0', '0');
  }

  activeWindow() {
    return this.#xdotool('getactivewindow');
  }

  minimize(window) {
    return this.#xdotool('windowminimize', '--sync', window);
  }

  /** Does what its close button does. Not by Alt+F4, which the window manager now and then misses. */
  close(window) {
    return this.#wmctrl('-c', window);
  }

  press(window, ...keys) {
    return this.#xdotool('windowactivate', '--sync', window, 'key', '--window', '0', ...keys);
  }

  /** Puts text on the clipboard. */
  async copy(text) {
    this.#start('xclip', ['-selection', 'clipboard', '-quiet'], text);
    await until('the clipboard to hold the text', async () => (await this.clipboard()) === text);
  }

  async clipboard() {
    return (await run(this.#scope, 'xclip', ['-selection', 'clipboard', '-out'], { env: this.#env })).stdout;
  }

  /** The user's processes. */
  processes() {
    return processesWithHome(this.#kitbag.userHome);
  }

  /** The user's files that hold `text`, in UTF-8 or, as a web view stores it, in UTF-16. */
  filesHolding(text) {
    const entries = readdirSync(this.#root, { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
    return files.filter((file) => ['utf8', 'utf16le'].some((encoding) => readFileSync(file).includes(text, encoding)));
  }

  /** Prints nothing where a window has gone, or nothing matches. */
  async #xdotool(...args) {
    return (await run(this.#scope, 'xdotool', args, { env: this.#env })).stdout.trim();
  }

  async #wmctrl(...args) {
    const { code, output } = await run(this.#scope, 'wmctrl', ['-i', ...args], { env: this.#env });
    assert.equal(code, 0, output);
  }

  #start(command, args, input) {
    return new Program(this.#scope, command, args, { env: this.#env, input });
  }
}
