import { arg } from '@saltern/arguments';
import { SALTERN_VERSION } from '@saltern/config';
import { compileGlob } from '@saltern/text';
import { mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { actorOf } from '../audit/deed.ts';
import { targetArguments, targetingOf } from './arguments.ts';
import { type RunnerContext, type RunnerDefinition, type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('cluster', 'data', 'gate', 'keys', 'matcher', 'presence');

const presenceArguments = z.object({
  ...targetArguments,
  timeout: arg.number
    .optional()
    .describe('How long to wait for minions that are signing in; else the `timeout` setting.'),
  gather_job_timeout: arg.number.optional().describe('No job is sent, so there is none to wait for.'),
});

type Status = { up: string[]; down: string[] };

/** The master knows who is connected, so nothing is sent. It waits only for minions that it expects back. */
async function statusOf(
  args: z.output<typeof presenceArguments>,
  { matcher, presence, timeoutSeconds }: RunnerContext<'matcher' | 'presence'>,
): Promise<Status> {
  const { minions } = await matcher.search(targetingOf(args));
  await presence.settle(minions, (args.timeout ?? timeoutSeconds) * 1000);
  const isUp = (minion: string): boolean => presence.isConnected(minion);
  return { up: minions.filter(isUp), down: minions.filter((minion) => !isUp(minion)) };
}

const DOCS = { up: 'The minions that are connected.', down: 'The accepted minions that are not connected.' };

const listing = (side: keyof Status): RunnerDefinition =>
  defineRunner({
    doc: DOCS[side],
    args: z.object({
      subset: arg.list(arg.text).optional().describe('Only these minions, by id or glob.'),
      show_ip: arg.flag.default(false).describe('Give each with an address from its grain `ipv4`.'),
      ...presenceArguments.shape,
    }),
    async run({ subset, show_ip, ...args }, context) {
      const patterns = subset?.flatMap((list) => list.split(',')).map((pattern) => compileGlob(pattern));
      const minions = (await statusOf(args, context))[side].filter((id) => patterns?.some((fits) => fits(id)) ?? true);
      if (!show_ip) return minions;
      const addresses = await context.data.grainOfEach(minions, 'ipv4');
      const outward = (at: number): string | null =>
        [addresses[at] ?? []]
          .flat()
          .map(str)
          .find((address) => !address.startsWith('127.')) ?? null;
      return new Map(minions.map((id, at) => [id, outward(at)]));
    },
  });

const [up, down] = [listing('up'), listing('down')];

export const manageRunners: Runners = {
  'manage.status': defineRunner({
    doc: 'The minions that are connected, and those that are not.',
    examples: ['salt-run manage.status', 'salt-run manage.status tgt=os:Debian tgt_type=grain'],
    args: z.object({ output: arg.flag.optional().describe('The result is always shown.'), ...presenceArguments.shape }),
    run: statusOf,
  }),
  'manage.up': defineRunner({
    doc: DOCS.up,
    examples: ["salt-run manage.up tgt='web*'"],
    args: presenceArguments,
    run: async (args, context) => (await statusOf(args, context)).up,
  }),
  'manage.alived': up,
  'manage.present': up,
  'manage.allowed': up,
  'manage.joined': up,
  'manage.list_state': up,
  'manage.down': defineRunner({
    doc: down.doc,
    examples: ['salt-run manage.down'],
    args: z.object({ removekeys: arg.flag.default(false).describe('Deletes their keys.'), ...presenceArguments.shape }),
    async run(args, context) {
      const { keys, gate, presence } = context;
      const absent = (await statusOf(args, context)).down;
      if (!args.removekeys) return absent;
      if (presence.isUnsure() || absent.some((minion) => presence.isExpected(minion))) {
        throw new UserError('Minions are still signing in, so no key was deleted', { hint: 'Try again in a minute.' });
      }
      const gone = new Set(absent);
      await gate.changeKeys(
        'delete',
        keys.entries().filter(({ minion }) => gone.has(minion)),
        actorOf(context.requester),
      );
      return absent;
    },
  }),
  'manage.not_alived': down,
  'manage.not_present': down,
  'manage.not_allowed': down,
  'manage.not_joined': down,
  'manage.list_not_state': down,
  'manage.reaped': down,

  'manage.masters': defineRunner({
    doc: 'The masters that are running on this store, each as its host name and bus port.',
    args: z.object({}),
    run: (_args, { cluster }) => cluster.masters(),
  }),

  'manage.versions': defineRunner({
    doc: "The minions by whether they run the master's release of Saltern, as they last said.",
    examples: ['salt-run manage.versions'],
    worksIdle: true,
    args: z.object({}),
    async run(_args, { keys, data }) {
      const groups = new Map<string, Map<string, string>>();
      const minions = keys.acceptedMinions().filter((known) => data.has(known));
      const versions = await data.grainOfEach(minions, 'salternversion');
      const { compare } = new Intl.Collator('en', { numeric: true });
      for (const [at, minion] of minions.entries()) {
        const version = str(versions[at] ?? '');
        const order = Math.sign(compare(version, SALTERN_VERSION));
        const heading = ['Minion requires update', 'Up to date', 'Minion newer than master'][order + 1] as string;
        groups.set(heading, (groups.get(heading) ?? new Map()).set(minion, version));
      }
      return mapping({ Master: SALTERN_VERSION, ...Object.fromEntries(groups) });
    },
  }),
};
