import { text as textIn } from 'node:stream/consumers';
import { arg, basicLogin, type Context, defineFunction, getUrl, linesOf, queryOrFail } from '@saltern/kit';
import { type Loose, type Mapping, splitWords, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { addUser, deleteUser, userArgs } from '../webutil/htpasswd.ts';
import { switchFunctions } from './switches.ts';

const controlOf = ({ host }: Context): string => (host.commands.which('apache2ctl') ? 'apache2ctl' : 'apachectl');

const reporting = (doc: string, option: string, parse: (output: string) => Loose) =>
  defineFunction({
    doc,
    run: async (_, context) => parse(await queryOrFail(context.host.commands, [controlOf(context), option])),
  });

const allIn = (output: string, pattern: RegExp): string[] =>
  Array.from(output.matchAll(pattern), (one) => one[1] ?? '');

const fieldsIn = (output: string): [string, string][] =>
  Array.from(output.matchAll(/^([^:\n]+): +(.*)$/gm), ([, key = '', value = '']) => [key.trim(), value.trim()]);

function virtualHosts(output: string): Loose {
  const all: Record<string, Record<string, Loose>> = {};
  let hosts: Record<string, Loose> = {};
  for (const line of linesOf(output)) {
    const [first = '', second = '', third = '', fourth = ''] = splitWords(line);
    const conf = /\((.*)\)$/.exec(line)?.[1];
    const port = /^\S+:(\d+|\*)$/.exec(first)?.[1];
    if (port !== undefined) {
      // An address with one host has it on the same line.
      hosts = conf === undefined ? {} : { default: { vhost: second, conf }, [second]: { vhost: second, conf, port } };
      all[first] = hosts;
    } else if (first === 'default') hosts.default = { vhost: third, conf };
    else if (first === 'port') hosts[fourth] = { vhost: fourth, conf, port: second };
  }
  return all;
}

async function serverStatus(profile: string, context: Context): Promise<Loose> {
  const setting = async (key: string, fallback = ''): Promise<string> =>
    str(await context.functions.call('config.get', [`apache.server-status:${profile}:${key}`, fallback], new Map()));
  const user = await setting('user');
  const request = {
    url: `${await setting('url', 'http://localhost/server-status')}?auto`,
    headers: user ? { authorization: basicLogin(user, await setting('pass')) } : undefined,
    timeoutSeconds: Number(await setting('timeout', '5')),
  };
  const response = await getUrl(request, context);
  const body = await textIn(response);
  if (response.statusCode !== 200) throw new UserError(`The status page answered ${response.statusCode}`);
  const status: Mapping = new Map();
  for (const [key, value] of fieldsIn(body)) {
    const count = (mark: string): [string, number] => [mark, value.split(mark).length - 1];
    if (key === 'Scoreboard') status.set(key, new Map(Array.from('_SRWKDCLGI.', count)));
    else status.set(key, /^[\d.]+(e-?\d+)?$/.test(value) ? Number(value) : value);
  }
  return status;
}

export const functions = {
  ...switchFunctions('module'),
  ...switchFunctions('site'),
  ...switchFunctions('conf'),
  version: {
    ...reporting("Returns the server's version.", '-v', (output) => fieldsIn(output)[0]?.[1] ?? ''),
    examples: ['salt web1 apache.version'],
  },
  fullversion: reporting("Returns the server's version and how it was built.", '-V', (output) => ({
    compiled_with: allIn(output, /^\s+-D\s+(.*)$/gm),
    ...Object.fromEntries(fieldsIn(output).map(([key, value]) => [key.toLowerCase().replaceAll(' ', '_'), value])),
  })),
  modules: {
    ...reporting('Returns the `static` and the `shared` modules that are loaded.', '-M', (output) => ({
      static: allIn(output, /(\S+) \(static\)/g),
      shared: allIn(output, /(\S+) \(shared\)/g),
    })),
    examples: ['salt web1 apache.modules'],
  },
  servermods: reporting('Returns the modules that are compiled in.', '-l', (output) => allIn(output, /(\S+\.c)$/gm)),
  directives: reporting('Returns the directives, each with its description.', '-L', (output) => {
    const entries = linesOf(output.replaceAll('\n\t', '\t')).map((line) => line.split('\t'));
    return Object.fromEntries(entries.map(([name, ...lines]) => [name, lines.join('\n')]));
  }),
  vhosts: {
    ...reporting('Returns the virtual hosts, by their addresses.', '-S', virtualHosts),
    examples: ['salt web1 apache.vhosts'],
  },
  signal: defineFunction({
    doc: 'Starts, stops or reloads the server, or tests its config, and returns what it printed.',
    examples: ['salt web1 apache.signal graceful'],
    args: z.object({
      signal: arg
        .oneOf('start', 'stop', 'restart', 'graceful', 'graceful-stop', 'configtest', 'status', 'fullstatus')
        .describe('What to do.'),
    }),
    async run({ signal }, context) {
      const argv = [controlOf(context), ...(/configtest|status/.test(signal) ? [] : ['-k']), signal];
      const { status, stdout, stderr } = await context.host.commands.run(argv);
      if (status !== 0) context.setExitStatus(1);
      return stderr.trim() || stdout.trim() || `Command: "${argv.join(' ')}" completed successfully!`;
    },
  }),
  useradd: defineFunction({
    doc: 'As `webutil.useradd`.',
    examples: ['salt web1 apache.useradd /etc/apache2/users kim s3cret opts=B'],
    args: z.object(userArgs).omit({ runas: true }),
    run: addUser,
  }),
  userdel: defineFunction({
    doc: 'As `webutil.userdel`.',
    args: z.object(userArgs).pick({ pwfile: true, user: true }),
    run: deleteUser,
  }),
  server_status: defineFunction({
    doc: "Returns the figures of mod_status's page.",
    examples: ['salt web1 apache.server_status'],
    args: z.object({
      profile: arg.text
        .default('default')
        .describe('The key under `apache.server-status` that has `url`, `user`, `pass` and `timeout`.'),
    }),
    run: ({ profile }, context) => serverStatus(profile, context),
  }),
};
