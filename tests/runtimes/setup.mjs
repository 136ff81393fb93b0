// A computer with nothing installed, package sources on loopback, and a small server to publish in them.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { serveOnLoopback } from '../support/http.mjs';
import { prepareKitbag } from '../support/kitbag.mjs';
import { startNpmSource, writeFiles } from '../support/npm-source.mjs';
import { TOOLS } from '../support/paths.mjs';
import { scratchFolder } from '../support/scratch.mjs';

/** Gives `{ url, requests, isOn, wheels }`: a page of links to the pinned wheels, and to those added to `wheels`. */
async function startWheelSource(scope) {
  const pinned = join(TOOLS, 'wheels');
  const source = { requests: [], isOn: true, wheels: {} };
  source.url = await serveOnLoopback(scope, (request, response) => {
    source.requests.push(request.url);
    if (!source.isOn) return request.socket.destroy();
    const name = basename(request.url);
    if (name.endsWith('.whl')) return response.end(source.wheels[name] ?? readFileSync(join(pinned, name)));
    const names = [...readdirSync(pinned), ...Object.keys(source.wheels)].filter((file) => file.endsWith('.whl'));
    response.writeHead(200, { 'content-type': 'text/html' });
    response.end(names.map((file) => `<a href="/${file}">${file}</a>`).join('\n'));
  });
  return source;
}

/**
 * Gives `{ kitbag, npm, pypi }`, with Kitbag not yet started, and npm and uv set to those sources.
 * With a `mirror`, the PATH has a shell and nothing else.
 */
export async function prepareComputer(scope, { mirror, env } = {}) {
  const kitbag = await prepareKitbag(scope, { keychain: 'no-bus', env });
  const [npm, pypi] = [await startNpmSource(scope), await startWheelSource(scope)];
  const pythons = mirror ? `python-downloads-json-url = "${mirror.url}/pythons.json"` : 'python-downloads = "never"';
  writeFiles(kitbag.userHome, {
    '.npmrc': `registry=${npm.url}\nfetch-retries=0\n`,
    '.config/uv/uv.toml': `no-index = true\nfind-links = ["${pypi.url}"]\n${pythons}\n`,
  });
  if (mirror) {
    const bin = scratchFolder(scope);
    symlinkSync('/bin/sh', join(bin, 'sh'));
    Object.assign(kitbag.env, { PATH: bin, KITBAG_DOWNLOAD_MIRROR: mirror.url });
  }
  return { kitbag, npm, pypi };
}

export const packageRoute = (server, rest = '') => `/api/mcp/servers/${server.id}/package${rest}`;

const TOOL = { name: 'note', inputSchema: { type: 'object' } };

/** Its one tool adds `text` to a file beside its code, and answers with its version and that file. */
const nodeServer = (version) => `#!/usr/bin/env node
const fs = require('fs');
const answers = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '${version}' } }),
  'tools/list': () => ({ tools: [${JSON.stringify({ ...TOOL, title: `Takes notes, as of ${version}` })}] }),
  'tools/call': ({ arguments: { text = '' } }) => {
    fs.appendFileSync(__dirname + '/notes.txt', text);
    return { content: [{ type: 'text', text: '${version}:' + fs.readFileSync(__dirname + '/notes.txt') }] };
  },
};
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = answers[method] ? { result: answers[method](params) } : { error: { code: -32601, message: 'No' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;

const pythonServer = (version) => `import json, pathlib, sys
def main():
    for line in sys.stdin:
        request = json.loads(line)
        method, params = request["method"], request.get("params", {})
        if method == "initialize":
            info = {"name": "notes", "version": "${version}"}
            answer = {"result": {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}}
        elif method == "tools/list":
            answer = {"result": {"tools": [${JSON.stringify({ ...TOOL, title: `Takes notes, as of ${version}` })}]}}
        elif method == "tools/call":
            with pathlib.Path(__file__).with_name("notes.txt").open("a+") as notes:
                notes.write(params["arguments"].get("text", ""))
                notes.seek(0)
                answer = {"result": {"content": [{"type": "text", "text": "${version}:" + notes.read()}]}}
        else:
            answer = {"error": {"code": -32601, "message": "No"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
`;

export const NPX_NOTES = { transport: 'stdio', command: 'npx', args: ['-y', 'example-notes'] };
export const UVX_NOTES = { transport: 'stdio', command: 'uvx', args: ['example-notes'] };

/** `fields` go into its package.json. */
export function publishOnNpm({ kitbag, npm }, version, fields) {
  const folder = join(scratchFolder(kitbag.scope), 'package');
  mkdirSync(folder);
  const manifest = { name: 'example-notes', version, bin: { 'take-notes': 'index.js' }, ...fields };
  writeFiles(folder, { 'package.json': JSON.stringify(manifest), 'index.js': nodeServer(version) });
  npm.publish(folder);
}

/** `prepare` changes its code. */
export function publishWheel({ pypi }, version, metadata = '', prepare = (code) => code) {
  const entry = { 'entry_points.txt': '[console_scripts]\nexample-notes = example_notes:main\n' };
  addWheel(pypi, 'example_notes', version, { '__init__.py': prepare(pythonServer(version)) }, metadata, entry);
}

/** `code` and `about` are the files in the package's folder and in its `.dist-info`. */
export function addWheel(pypi, name, version, code, metadata = '', about = {}) {
  const info = `${name}-${version}.dist-info`;
  const within = (folder, files) => Object.entries(files).map(([path, text]) => [`${folder}/${path}`, strToU8(text)]);
  const files = [
    ...within(name, code),
    ...within(info, {
      METADATA: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${metadata}`,
      WHEEL: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      ...about,
    }),
  ];
  const RECORD = [...files.map(([path]) => path), `${info}/RECORD`].map((path) => `${path},,\n`).join('');
  pypi.wheels[`${name}-${version}-py3-none-any.whl`] = zipSync(
    Object.fromEntries([...files, ...within(info, { RECORD })]),
  );
}
