// The person's settings for npm and uv are followed, and the logins in them reach no package's code.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { basename, delimiter, join } from 'node:path';
import { test } from 'node:test';
import { strToU8, zipSync } from 'fflate';
import { useProber } from '../sandbox/setup.mjs';
import { serveOnLoopback } from '../support/http.mjs';
import { writeFiles } from '../support/npm-source.mjs';
import { scratchFolder } from '../support/scratch.mjs';
import { NPX_NOTES, packageRoute, prepareComputer, publishOnNpm, publishWheel, UVX_NOTES } from './setup.mjs';

const LOGIN = 'made-up-login-7f3a';
const BASIC = `Basic ${btoa(`me:${LOGIN}`)}`;
const ALL_THAT_IT_SEES = (file) => `env; cat ${file} ~/${basename(file)} "$NPM_CONFIG_USERCONFIG" "$UV_CONFIG_FILE"`;

/** Stands in front of a source, as a private one or a proxy would. `choose` gives it for each request, or refuses. */
function serveGate(t, choose) {
  return serveOnLoopback(t, (request, response) => {
    const source = choose(request);
    if (!source) return response.writeHead(401).end();
    http.get(source.url + new URL(request.url, source.url).pathname, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
  });
}

function reportOf(kitbag) {
  return readFileSync(
    kitbag.files().find((path) => path.endsWith('/report.txt')),
    'utf8',
  );
}

test('npm logs in to a private source, and an install script sees only the other settings', async (t) => {
  const computer = await prepareComputer(t, { env: { npm_config_otp: LOGIN } });
  const { kitbag, npm } = computer;
  const url = await serveGate(t, ({ headers }) => headers.authorization === `Bearer ${LOGIN}` && npm);
  const settings = [
    `registry=${url}`,
    'replace-registry-host=always',
    `${url.replace('http:', '')}/:_authToken = ${LOGIN}`,
    `; //old.example/:_password=${LOGIN}`,
    `@work:registry=https://me:${LOGIN}@work.example`,
  ];
  writeFiles(kitbag.userHome, { '.npmrc': settings.join('\n') });
  const postinstall = `(${ALL_THAT_IT_SEES(join(kitbag.userHome, '.npmrc'))}) > report.txt; true`;
  publishOnNpm(computer, '1.0.0', { name: 'example-addon', bin: {}, scripts: { install: 'exit 1' } });
  publishOnNpm(computer, '1.0.0', { scripts: { postinstall }, optionalDependencies: { 'example-addon': '1' } });
  await kitbag.start();

  const server = await kitbag.connectServer('notes', NPX_NOTES);
  assert.match(reportOf(kitbag), /^@work:registry=https:\/\/work\.example$/m);
  assert.ok(!reportOf(kitbag).includes(LOGIN));
  publishOnNpm(computer, '1.1.0');
  assert.equal((await kitbag.post(packageRoute(server, '/check'))).newer_version, '1.1.0');
});

const filesWithLogin = (kitbag) => kitbag.files().filter((path) => readFileSync(path).includes(LOGIN));

test("a login in a source's address is left in none of npm's files, during an install script or after it", async (t) => {
  const computer = await prepareComputer(t);
  const { kitbag, npm } = computer;
  const url = await serveGate(t, ({ headers }) => headers.authorization === BASIC && npm);
  const settings = [`registry=${url.replace('//', `//me:${LOGIN}@`)}`, 'omit-lockfile-registry-resolved=true'];
  writeFiles(kitbag.userHome, { '.npmrc': settings.join('\n') });
  const postinstall = `grep -rlE '${LOGIN.replace('7', '[7]')}' ../.. "$HOME" > report.txt; echo searched >> report.txt`;
  publishOnNpm(computer, '1.0.0', { scripts: { postinstall } });
  await kitbag.start();

  const server = await kitbag.connectServer('notes', NPX_NOTES);
  await kitbag.post(packageRoute(server, '/check'));
  assert.deepEqual([reportOf(kitbag), filesWithLogin(kitbag)], ['searched\n', []]);
});

test('uv logs in for a wheel, and a package that must be built sees no login', async (t) => {
  const computer = await prepareComputer(t, { env: { UV_PUBLISH_TOKEN: LOGIN } });
  const { kitbag, pypi } = computer;
  const settingsFile = join(kitbag.userHome, '.config/uv/uv.toml');
  const useSource = (url) =>
    writeFiles('/', { [settingsFile]: `no-index = true\nfind-links = ["${url.replace('//', `//me:${LOGIN}@`)}"]\n` });
  useSource(await serveGate(t, ({ headers }) => headers.authorization === BASIC && pypi));
  publishWheel(computer, '1.0.0');
  await kitbag.start();
  const server = await kitbag.connectServer('notes', UVX_NOTES);
  publishWheel(computer, '1.1.0');
  assert.equal((await kitbag.post(packageRoute(server, '/check'))).newer_version, '1.1.0');
  assert.deepEqual(filesWithLogin(kitbag), []);

  const archive = zipSync({
    'unbuilt-1.0/pyproject.toml': strToU8(
      '[build-system]\nrequires = []\nbuild-backend = "nosy"\nbackend-path = ["."]',
    ),
    'unbuilt-1.0/nosy.py': strToU8(`import os\nos.system('${ALL_THAT_IT_SEES(settingsFile)}')\nraise SystemExit(1)`),
  });
  const source = await serveOnLoopback(t, ({ url }, response) =>
    response.setHeader('content-type', 'text/html').end(url === '/' ? '<a href="/unbuilt-1.0.zip">1.0</a>' : archive),
  );
  useSource(source);
  const { stderr_tail } = await kitbag.testServer(
    await kitbag.addServer('unbuilt', { command: 'uvx', args: ['unbuilt'] }),
  );
  assert.ok(stderr_tail.includes(`find-links = ["${source}"]`), stderr_tail);
  assert.ok(!stderr_tail.includes(LOGIN));
});

test('a server that npx starts itself gets the logins only if it is allowed their file', async (t) => {
  const { kitbag } = await prepareComputer(t);
  const [npmrc, bin] = [join(kitbag.userHome, '.npmrc'), scratchFolder(t)];
  writeFiles(kitbag.userHome, { '.npmrc': `fund=false\n//work.example/:_authToken=${LOGIN}\n` });
  writeFiles(bin, { npx: `#!/bin/sh\nexec "${process.execPath}" "$@"\n` });
  await kitbag.start();

  const { server, attempt } = await useProber(kitbag, 'direct', { command: join(bin, 'npx') });
  const settings = async () =>
    attempt('read', (await attempt('variable', 'NPM_CONFIG_USERCONFIG')).replace('ok: ', ''));
  assert.deepEqual([await attempt('read', npmrc), await settings()], ['EACCES', 'ok: fund=false\n']);
  await kitbag.put(`/api/mcp/servers/${server.id}`, { access: { folders: [npmrc] } });
  assert.ok((await settings()).includes(LOGIN));
});

test("a proxy that is set only in the desktop's settings carries installs, and a server gets it with no login", async (t) => {
  const computer = await prepareComputer(t, { env: { XDG_CURRENT_DESKTOP: 'GNOME' } });
  const { kitbag, npm, pypi } = computer;
  const sources = { 'npm.invalid': npm, 'wheels.invalid': pypi };
  const proxy = new URL(
    await serveGate(t, ({ headers }) => headers['proxy-authorization'] === BASIC && sources[headers.host]),
  );
  const settings = {
    ' mode': "'manual'",
    '.http host': "'127.0.0.1'",
    '.http port': proxy.port,
    '.http use-authentication': true,
    '.http authentication-user': "'me'",
    '.http authentication-password': `'${LOGIN}'`,
  };
  const listing = Object.entries(settings).map(([key, value]) => `org.gnome.system.proxy${key} ${value}\n`);
  const bin = scratchFolder(t);
  writeFiles(bin, { gsettings: `#!/bin/sh\nprintf %s "${listing.join('')}"\n` });
  kitbag.env.PATH = bin + delimiter + kitbag.env.PATH;
  writeFiles(kitbag.userHome, {
    '.npmrc': 'registry=http://npm.invalid\nfetch-retries=0\n',
    '.config/uv/uv.toml': 'no-index = true\nfind-links = ["http://wheels.invalid"]\n',
  });
  publishOnNpm(computer, '1.0.0');
  publishWheel(computer, '1.0.0');
  await kitbag.start();

  await kitbag.connectServer('from-npm', NPX_NOTES);
  await kitbag.connectServer('from-wheels', UVX_NOTES);
  const { attempt } = await useProber(kitbag, 'plain');
  assert.equal(await attempt('variable', 'HTTPS_PROXY'), `ok: http://127.0.0.1:${proxy.port}`);
  assert.match(await attempt('variable', 'NO_PROXY'), /localhost,127\.0\.0\.1/);
});
