import { arg, defineFunction, operand, queryOrFail } from '@saltern/kit';
import { errorCode } from '@saltern/values';
import * as z from 'zod';
import { requireAddress } from './arithmetic.ts';

const hostArgument = arg.text.describe('The name or address of the host.');

export const functions = {
  connect: defineFunction({
    doc: 'Tries a TCP connection, and returns `result` and `comment`.',
    examples: ["salt '*' network.connect db1 5432"],
    args: z.object({
      host: hostArgument,
      port: arg.integer.pipe(z.number().min(1, 'must be a port').max(65_535, 'must be a port')).describe('The port.'),
      timeout: arg.number.default(5).describe('The most seconds to wait.'),
      proto: z.enum(['tcp'], 'must be tcp').default('tcp').describe('The protocol.'),
      family: z.enum(['ipv4', 'ipv6'], 'must be ipv4 or ipv6').optional().describe('Only addresses of this family.'),
    }),
    async run({ host, port, timeout, family }, { host: { network } }) {
      const [found] = await network.lookUp(host, Number(family?.at(-1) ?? 0)).catch((error) => {
        if (errorCode(error) === undefined) throw error;
        return [];
      });
      if (!found) return { result: false, comment: `Unable to resolve host ${host} on tcp port ${port}` };
      const result = await network.accepts(found, port, timeout * 1000);
      const verdict = result ? 'Successfully connected' : 'Unable to connect';
      return { result, comment: `${verdict} to ${host} (${found}) on tcp port ${port}` };
    },
  }),
  ping: defineFunction({
    doc: 'Sends four ICMP pings, and returns what `ping` printed.',
    examples: ["salt '*' network.ping db1 return_boolean=True"],
    args: z.object({
      host: hostArgument,
      timeout: arg.integer.optional().describe('The most seconds to wait for an answer.'),
      return_boolean: arg.flag.default(false).describe('Return only whether the host answered.'),
    }),
    async run({ host, timeout, return_boolean }, context) {
      const wait = timeout ? ['-W', String(timeout)] : [];
      const { status, stdout, stderr } = await context.host.commands.query(['ping', ...wait, '-c', '4', operand(host)]);
      return return_boolean ? status === 0 : (stdout + stderr).trimEnd();
    },
  }),
  dig: defineFunction({
    doc: 'What `dig` prints for a name.',
    args: z.object({ host: hostArgument }),
    run: async ({ host }, context) =>
      (await queryOrFail(context.host.commands, ['dig', '-q', operand(host)])).trimEnd(),
  }),
  get_route: defineFunction({
    doc: 'The gateway, interface and source address by which the machine reaches an address.',
    examples: ["salt '*' network.get_route 192.0.2.10"],
    args: z.object({ ip: arg.text.describe('The address.') }),
    async run({ ip }, { host }) {
      requireAddress(ip);
      const words = (await queryOrFail(host.commands, ['ip', 'route', 'get', ip])).split(/\s+/);
      const after = (word: string): string | null => (words.includes(word) && words[words.indexOf(word) + 1]) || null;
      return { destination: ip, gateway: after('via'), interface: after('dev'), source: after('src') };
    },
  }),
};
