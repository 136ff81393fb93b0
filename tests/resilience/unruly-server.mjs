// usage: unruly-server.mjs [COUNT | endless]. Lists COUNT tools in place of its own, or pages for ever.
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const [listing] = process.argv.slice(2);
const MIB = 2 ** 20;
const line = (id, result) => `${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`;
const said = (id, text) => line(id, { content: [{ type: 'text', text }] });

async function write(stream, chunk, times = 1) {
  for (let count = 0; count < times; count++) if (!stream.write(chunk)) await once(stream, 'drain');
}

async function flood(stream, text, id, mebibytes) {
  await write(stream, ''.padEnd(text.length * Math.ceil(MIB / text.length), text), mebibytes);
  await write(process.stdout, `\n${said(id, 'Done.')}`);
}

const log = JSON.stringify({
  jsonrpc: '2.0',
  method: 'notifications/message',
  params: { level: 'error', data: 'x'.repeat(4000) },
});
const TOOLS = {
  echo: (id, { text }) => write(process.stdout, said(id, text)),
  /** Reads and answers nothing more. */
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  nested: (id, { depth }) =>
    write(process.stdout, line(id, { content: [], extra: JSON.parse('['.repeat(depth) + ']'.repeat(depth)) })),
  flood_stderr: (id) => flood(process.stderr, 'noise ', id, 200),
  flood_stdout: (id) => flood(process.stdout, `${'noise '.repeat(1000)}\n`, id, 100),
  flood_logs: (id) => flood(process.stdout, `${log}\n`, id, 20),
  endless_line: (id) => flood(process.stdout, 'x', id, 300),
  twice: (id) => write(process.stdout, said(id, 'First.') + said(id, 'Second.')),
  wrong_id: (id) => write(process.stdout, said(id + 1000, 'Stray.') + said(id - 1, 'Stray.') + said(id, 'Right.')),
  not_utf8: (id) => write(process.stdout, Buffer.from(said(id, 'caf\xe9'), 'latin1')),
  /** A message of exactly `bytes`. */
  sized: (id, { bytes }) => write(process.stdout, said(id, 'x'.repeat(bytes - said(id, '').length + 1))),
};

function page(cursor) {
  const define = (name) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } });
  if (listing === 'endless') return { tools: [define(`tool${cursor}`)], nextCursor: `${Number(cursor ?? 0) + 1}` };
  const names = listing ? Array.from({ length: Number(listing) }, (_, n) => `t${n}`) : Object.keys(TOOLS);
  return { tools: names.map(define) };
}

process.stdout.on('error', () => process.exit());
for await (const text of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(text);
  const greeting = {
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'unruly', version: '1' },
  };
  if (method === 'initialize') await write(process.stdout, line(id, greeting));
  else if (method === 'tools/list') await write(process.stdout, line(id, page(params?.cursor)));
  else if (method === 'tools/call') await TOOLS[params.name](id, params.arguments);
  else if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32601, message: 'Unknown' } }));
}
