import { arg, type Context, complaintOf, defineFunction } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

const DAY_SECONDS = 86_400;

const timeArgs = z.object({
  at_time: arg.text
    .refine((text) => /^(now|\+?\d{1,6}|([01]?\d|2[0-3]):[0-5]\d)$/.test(text), 'must be minutes, or a time as HH:MM')
    .meta({ type: 'text' })
    .optional()
    .describe(
      'In how many minutes, or at which time of day; else now. Write a time as `"\'23:30\'"`, since YAML reads ' +
        'it as 1410.',
    ),
});

const whenOf = (time?: string): string => (time === undefined || time === '0' ? 'now' : time);

function secondsUntil(when: string): number {
  if (!when.includes(':')) return (Number(when) || 0) * 60;
  const [hours = 0, minutes = 0] = when.split(':').map(Number);
  return ((new Date().setHours(hours, minutes, 0, 0) - Date.now()) / 1000 + DAY_SECONDS) % DAY_SECONDS;
}

async function bringDown({ host }: Context, argv: readonly string[]): Promise<string> {
  const result = await host.commands.run(argv);
  // A signal is no failure: the machine may go down before the command has ended.
  if (result.status > 0) throw new UserError(`${argv[0]} failed: ${complaintOf(result)}`);
  return (result.stdout + result.stderr).trim();
}

async function reboot(context: Context, argv: readonly string[], delaySeconds = 0): Promise<string> {
  const withdraw = await context.master?.announceReboot?.(delaySeconds);
  return bringDown(context, argv).catch((error) => {
    withdraw?.();
    throw error;
  });
}

export const functions = {
  reboot: defineFunction({
    doc: 'Reboots the machine. In a rollout, the job returns only after the new boot.',
    examples: ['salt web1 system.reboot'],
    args: timeArgs,
    run: ({ at_time }, context) => reboot(context, ['shutdown', '-r', whenOf(at_time)], secondsUntil(whenOf(at_time))),
  }),
  shutdown: defineFunction({
    doc: 'Shuts the machine down.',
    examples: ['salt web1 system.shutdown 5'],
    args: timeArgs,
    run: ({ at_time }, context) => bringDown(context, ['shutdown', '-h', whenOf(at_time)]),
  }),
  halt: defineFunction({ doc: 'Halts the machine.', run: (_args, context) => bringDown(context, ['halt']) }),
  poweroff: defineFunction({
    doc: 'Turns the machine off.',
    examples: ['salt web1 system.poweroff'],
    run: (_args, context) => bringDown(context, ['poweroff']),
  }),
  init: defineFunction({
    doc: 'Changes the runlevel.',
    args: z.object({ runlevel: arg.text.pipe(z.string().regex(/^\w+$/, 'must be a runlevel')).describe('Such as 3.') }),
    run: ({ runlevel }, context) => (runlevel === '6' ? reboot : bringDown)(context, ['init', runlevel]),
  }),
};
