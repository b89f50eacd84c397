import { text as textIn } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { arg, type Context, defineFunction, linesOf } from '@saltern/kit';
import { type LooseRecord, messageOf, UserError } from '@saltern/values';
import * as z from 'zod';

const TIMEOUT_MS = 30_000;

/** HAProxy allows no other characters in a name, and a blank, a semicolon or a line break would add to the command. */
const NAME = /^[\w.:-]+$/;
const RULE = 'must hold only letters, digits and the marks _ . : -';
const plainName = arg.text.refine((text) => NAME.test(text), RULE);
const name = plainName.describe('The name of the server.');
const backend = plainName.describe('The name of the backend.');
const socket = arg.text
  .default('/var/run/haproxy.sock')
  .describe('The `stats socket`, which needs `level admin` for changes.');

type Row = Readonly<Record<string, string | undefined>>;
type Server = Readonly<{ name: string; backend: string; socket: string }>;

/** HAProxy answers one line, and then closes the connection. */
async function ask({ host }: Context, path: string, command: string): Promise<string> {
  try {
    const stream = await host.network.connect({ path }, TIMEOUT_MS);
    const timer = setTimeout(() => stream.destroy(new Error('it did not answer in time')), TIMEOUT_MS);
    stream.write(`${command}\n`);
    return (await textIn(stream).finally(() => clearTimeout(timer))).trim();
  } catch (cause) {
    throw new UserError(`Cannot ask HAProxy at ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** A command that succeeds has no answer. */
async function order(context: Context, path: string, command: string): Promise<void> {
  const answer = await ask(context, path, command);
  if (answer !== '') throw new UserError(`HAProxy refused '${command}': ${answer}`);
}

async function statistics(context: Context, path: string): Promise<Row[]> {
  const [header = '', ...lines] = linesOf(await ask(context, path, 'show stat'));
  if (!header.startsWith('# ')) throw new UserError(`HAProxy refused 'show stat': ${header}`);
  const columns = header.slice(2).split(',');
  const cellsOf = (line: string) => Array.from(line.matchAll(/("(?:[^"]|"")*"|[^,]*),/g), (cell) => cell[1]);
  return lines.map((line) => Object.fromEntries(cellsOf(line).map((cell, at) => [columns[at], cell])));
}

const proxiesIn = (rows: Row[], kind: string): string[] =>
  rows.flatMap((row) => (row.svname === kind && row.pxname) || []);

function serversIn(rows: Row[], proxy: string): Row[] {
  if (!proxiesIn(rows, 'BACKEND').includes(proxy)) throw new UserError(`HAProxy has no backend '${proxy}'`);
  return rows.filter(({ pxname, type }) => pxname === proxy && type === '2');
}

async function rowOf(context: Context, server: Server): Promise<Row> {
  const row = serversIn(await statistics(context, server.socket), server.backend).find(
    (one) => one.svname === server.name,
  );
  if (row === undefined) throw new UserError(`The backend '${server.backend}' has no server '${server.name}'`);
  return row;
}

const asLine = (row: Row): string =>
  `Name: ${row.svname} Status: ${row.status} Weight: ${row.weight} bIn: ${row.bin} bOut: ${row.bout}`;

const asRecord = (rows: Row[]): LooseRecord =>
  Object.fromEntries(
    rows.map(({ svname, status, weight, bin, bout }) => [
      svname,
      { status, weight: Number(weight), bin: Number(bin), bout: Number(bout) },
    ]),
  );

async function weightOf(server: Server, context: Context): Promise<string> {
  const answer = await ask(context, server.socket, `get weight ${server.backend}/${server.name}`);
  if (!/^\d/.test(answer)) throw new UserError(`HAProxy gave no weight: ${answer}`);
  return answer;
}

const switching = (verb: string, doc: string) =>
  defineFunction({
    doc: `${doc}, and returns the servers of each backend that it is in.`,
    examples: [`salt lb1 haproxy.${verb}_server web1 shop socket=/run/haproxy/admin.sock`],
    args: z.object({
      name,
      backend: arg.text
        .refine((text) => text === '*' || NAME.test(text), RULE)
        .describe('The name of the backend, or `*` for all that have the server.'),
      socket,
    }),
    async run(args, context) {
      const all = args.backend === '*' ? await statistics(context, args.socket) : undefined;
      const proxies = all ? proxiesIn(all, args.name) : [args.backend];
      if (proxies.length === 0) throw new UserError(`No backend has a server '${args.name}'`);
      for (const proxy of proxies) await order(context, args.socket, `${verb} server ${proxy}/${args.name}`);
      const rows = await statistics(context, args.socket);
      return Object.fromEntries(proxies.map((proxy) => [proxy, serversIn(rows, proxy).map(asLine).join('\n')]));
    },
  });

const showing = (kind: string) =>
  defineFunction({
    doc: `Returns the names of the ${kind.toLowerCase()}s, one a line.`,
    args: z.object({ socket }),
    run: async (args, context) => proxiesIn(await statistics(context, args.socket), kind).join('\n'),
  });

export const functions = {
  enable_server: switching('enable', 'Takes a server out of maintenance'),
  disable_server: switching('disable', 'Puts a server into maintenance'),
  show_frontends: showing('FRONTEND'),
  show_backends: showing('BACKEND'),
  list_frontends: defineFunction({
    doc: 'Returns the names of the frontends.',
    args: z.object({ socket }),
    run: async (args, context) => proxiesIn(await statistics(context, args.socket), 'FRONTEND'),
  }),
  list_backends: defineFunction({
    doc: 'Returns the backends, each as `haproxy.get_backend` does.',
    examples: ['salt lb1 haproxy.list_backends'],
    args: z.object({ servers: arg.flag.default(true).describe('With False, only their names.'), socket }),
    async run(args, context) {
      const rows = await statistics(context, args.socket);
      const names = proxiesIn(rows, 'BACKEND');
      return args.servers ? Object.fromEntries(names.map((one) => [one, asRecord(serversIn(rows, one))])) : names;
    },
  }),
  list_servers: defineFunction({
    doc: "Returns a backend's servers, one a line.",
    examples: ['salt lb1 haproxy.list_servers shop'],
    args: z.object({ backend, socket, objectify: arg.flag.default(false).describe('Return a list of the lines.') }),
    async run(args, context) {
      const lines = serversIn(await statistics(context, args.socket), args.backend).map(asLine);
      return args.objectify ? lines : lines.join('\n');
    },
  }),
  get_backend: defineFunction({
    doc: "Returns the `status`, `weight`, `bin` and `bout` of each of a backend's servers.",
    examples: ['salt lb1 haproxy.get_backend shop'],
    args: z.object({ backend, socket }),
    run: async (args, context) => asRecord(serversIn(await statistics(context, args.socket), args.backend)),
  }),
  get_sessions: defineFunction({
    doc: "Returns the number of a server's current sessions, as text.",
    examples: ['salt lb1 haproxy.get_sessions web1 shop'],
    args: z.object({ name, backend, socket }),
    run: async (args, context) => (await rowOf(context, args)).scur,
  }),
  get_weight: defineFunction({
    doc: "Returns a server's weight, and the one in the config.",
    args: z.object({ name, backend, socket }),
    run: weightOf,
  }),
  set_weight: defineFunction({
    doc: "Sets a server's weight, and returns it as `haproxy.get_weight` does.",
    examples: ['salt lb1 haproxy.set_weight web1 shop 50'],
    args: z.object({
      name,
      backend,
      weight: arg.text
        .refine((text) => /^\d+%?$/.test(text), 'must be a whole number or a percentage')
        .default('0')
        .describe('From 0 to 256, or a percentage of the weight in the config.'),
      socket,
    }),
    async run(args, context) {
      await order(context, args.socket, `set weight ${args.backend}/${args.name} ${args.weight}`);
      return weightOf(args, context);
    },
  }),
  set_state: defineFunction({
    doc: "Sets a server's administrative state. A command that HAProxy refuses fails the call.",
    examples: ['salt lb1 haproxy.set_state web1 shop drain'],
    args: z.object({ name, backend, state: arg.oneOf('ready', 'drain', 'maint').describe('The state.'), socket }),
    run: (args, context) =>
      order(context, args.socket, `set server ${args.backend}/${args.name} state ${args.state}`).then(() => ''),
  }),
  wait_state: defineFunction({
    doc: 'Waits until a server has a status, and returns whether it came to that.',
    examples: ['salt lb1 haproxy.wait_state shop web1 value=up timeout=60'],
    args: z.object({
      backend,
      server: name,
      value: arg.text.default('up').describe('The status, in any letter case.'),
      timeout: arg.seconds.default(300).describe('How many seconds to wait at most.'),
      socket,
    }),
    async run(args, context) {
      const deadline = Date.now() + args.timeout * 1000;
      for (; ; await sleep(250)) {
        const { status } = await rowOf(context, { ...args, name: args.server });
        const isThere = status?.toLowerCase() === args.value.toLowerCase();
        if (isThere || Date.now() >= deadline) return isThere;
      }
    },
  }),
};
