// Unlike `node:fs/promises`, `promises` is loaded when it is first used.
import { createReadStream, promises } from 'node:fs';
import { join } from 'node:path';
import { errorCode, isTruthy, messageOf, UserError, type Value } from '@saltern/values';
import { defineFilter, type FilterTable } from '../filter-definition.ts';
import { hashNamed } from './hashing.ts';
import { textOf, wholeOf } from './operands.ts';

const CONNECT_TIMEOUT_MS = 2000;
const SNIFFED_BYTES = 2048;
const MOST_CONTROL_BYTES = 0.3;
const QUERY_ARGUMENTS =
  'method params data data_file header_dict header_list header_file username password auth decode decode_type status headers text'.split(
    ' ',
  );

/** Gives `fallback` when the system refuses, as for a path that does not exist. */
async function orElse<T>(attempt: Promise<T>, fallback: T): Promise<T> {
  try {
    return await attempt;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return fallback;
  }
}

/** Judged by its first bytes. What is not a regular file is neither, and is not opened, since a pipe would block. */
async function contentKind(path: string, sniffedBytes = SNIFFED_BYTES): Promise<'text' | 'binary' | undefined> {
  const status = await promises.stat(path);
  if (!status.isFile()) return undefined;
  const file = await promises.open(path);
  const { buffer, bytesRead } = await file
    .read(Buffer.alloc(Math.max(1, Math.min(sniffedBytes, Math.max(status.size, SNIFFED_BYTES)))))
    .finally(() => file.close());
  const start = buffer.subarray(0, bytesRead);
  const odd = [...new TextDecoder().decode(start, { stream: true }).matchAll(/[^\b\t\n\f\r -~\x80-\ufffc]/g)];
  return start.includes(0) || odd.length > bytesRead * MOST_CONTROL_BYTES ? 'binary' : 'text';
}

async function fileHash(path: string, algorithm: string): Promise<string> {
  const hash = hashNamed(algorithm);
  try {
    for await (const chunk of createReadStream(path)) hash.update(chunk);
  } catch (cause) {
    throw new UserError(messageOf(cause), { cause });
  }
  return hash.digest('hex');
}

/** The folder and all below it. Links to folders are listed, and not followed. */
async function listTree(folder: string, paths: string[] = []): Promise<string[]> {
  paths.push(folder);
  for (const entry of await orElse(promises.readdir(folder, { withFileTypes: true }), [])) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await listTree(path, paths);
    else paths.push(path);
  }
  return paths;
}

async function accepts(host: string, port: number): Promise<boolean> {
  const { connect } = await import('node:net');
  return new Promise((resolve) => {
    const socket = connect({ host, port, timeout: CONNECT_TIMEOUT_MS });
    const settle = (isOpen: boolean) => (): void => {
      socket.destroy();
      resolve(isOpen);
    };
    socket.on('connect', settle(true)).on('timeout', settle(false)).on('error', settle(false));
  });
}

/** Of a name's addresses, the first that accepts a connection on the port, or else the first. */
async function resolveName(name: string, port: number, ipv6: Value): Promise<string> {
  if (port < 1 || port > 65_535) throw new UserError(`${port} is not a port`);
  const { lookup } = await import('node:dns/promises');
  const found = await orElse(lookup(name, { all: true, family: ipv6 === null ? 0 : isTruthy(ipv6) ? 6 : 4 }), []);
  let [chosen] = found;
  if (!chosen) throw new UserError(`DNS lookup or connection check of '${name}' failed.`);
  for (const candidate of found.length > 1 ? found : []) {
    if (!(await accepts(candidate.address, port))) continue;
    chosen = candidate;
    break;
  }
  return chosen.family === 6 ? `[${chosen.address}]` : chosen.address;
}

/** Filters that ask about the machine on which the template is rendered. */
export const hostFilters: FilterTable = {
  is_empty: defineFilter({}, async (path) => (await orElse(promises.stat(textOf(path)), undefined))?.size === 0),
  is_text_file: defineFilter(
    { blocksize: SNIFFED_BYTES },
    async (path, { blocksize }) => (await orElse(contentKind(textOf(path), wholeOf(blocksize)), undefined)) === 'text',
  ),
  is_bin_file: defineFilter({}, async (path) => (await orElse(contentKind(textOf(path)), undefined)) === 'binary'),
  file_hashsum: defineFilter({ form: 'sha256', chunk_size: 65_536 }, (path, { form }) =>
    fileHash(textOf(path), textOf(form)),
  ),
  list_files: defineFilter({}, (folder) => listTree(textOf(folder))),
  which: defineFilter({}, (program, _, { environment }) =>
    environment.functions.call('cmd.which', [program], new Map()),
  ),
  get_uid: defineFilter({}, async (user, _, { environment }) => {
    if (user === null) return process.geteuid?.() ?? null;
    const uid = await environment.functions.call('file.user_to_uid', [user], new Map());
    return typeof uid === 'number' ? uid : null;
  }),
  http_query: defineFilter({ '*': [], '**': null }, (url, { '*': args, '**': options }, { environment }) => {
    if (args.length > QUERY_ARGUMENTS.length) throw new UserError("Give http_query its arguments after 'text' by name");
    const named = args.map((value, index): [Value, Value] => [QUERY_ARGUMENTS[index] as string, value]);
    return environment.functions.call(
      'http.query',
      [url],
      new Map([...named.filter(([, value]) => value !== null), ...options]),
    );
  }),
  // In Salt, `safe` only chooses the kind of exception.
  dns_check: defineFilter({ port: 80, safe: false, ipv6: null }, (name, { port, ipv6 }) =>
    resolveName(textOf(name), wholeOf(port), ipv6),
  ),
};
