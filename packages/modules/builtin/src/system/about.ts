import { arg, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { formatTime, splitShellWords } from '@saltern/text';
import * as z from 'zod';

const MACHINE_INFO = '/etc/machine-info';
const PRETTY_NAME = /^[ \t]*PRETTY_HOSTNAME=(.*)$/m;

/** Minutes east of UTC. YAML makes a number of `+0530`, and an octal one, so only text is taken, and 0. */
const offsetArg = z
  .union([z.literal(0), z.string().regex(/^[+-]?\d{4}$/)], `must be quoted text, such as "'+0530'"`)
  .transform((given) => Math.trunc(Number(given) / 100) * 60 + (Number(given) % 100))
  .meta({ type: 'text' });

/** A date whose local fields read as a clock at that offset does now. */
function nowAt(offsetMinutes?: number): Date {
  if (offsetMinutes === undefined) return new Date();
  return new Date(new Date(Date.now() + offsetMinutes * 60_000).toISOString().slice(0, -1));
}

const clock = (doc: string, format: string): FunctionDefinition =>
  defineFunction({
    doc,
    args: z.object({ utc_offset: offsetArg.optional().describe("Such as `'+0530'`; else the machine's time zone.") }),
    run: ({ utc_offset }) => formatTime(nowAt(utc_offset), format),
  });

export const functions = {
  get_system_time: clock('The time, as `01:30:00 PM`.', '%I:%M:%S %p'),
  get_system_date: clock('The date, as `Mon 01/31/2028`.', '%a %m/%d/%Y'),
  get_system_date_time: {
    ...clock('The date and the time, as `2028-01-31 13:30:00`.', '%Y-%m-%d %H:%M:%S'),
    examples: ["salt '*' system.get_system_date_time"],
  },

  get_computer_desc: defineFunction({
    doc: '`PRETTY_HOSTNAME` of `/etc/machine-info`, or false if there is none.',
    run(_args, { host }) {
      const written = PRETTY_NAME.exec(host.files.read(MACHINE_INFO)?.toString() ?? '')?.[1];
      if (written === undefined) return false;
      const quoted = /^"(.*)"$/.exec(written.trim())?.[1];
      return quoted?.replace(/\\(["$\\`])/g, '$1') ?? splitShellWords(written).join(' ');
    },
  }),
  set_computer_desc: defineFunction({
    doc: 'Sets `PRETTY_HOSTNAME` in `/etc/machine-info`.',
    examples: ["salt web1 system.set_computer_desc 'Shop, rack 4'"],
    args: z.object({
      desc: arg.text.pipe(z.string().regex(/^\P{Cc}*$/u, 'must be one line of text')).describe('The description.'),
    }),
    run({ desc }, { host: { files } }) {
      const old = files.read(MACHINE_INFO)?.toString();
      // Shell scripts read this file too.
      const line = `PRETTY_HOSTNAME="${desc.replace(/["$\\`]/g, '\\$&')}"`;
      const others = (old ?? '').split('\n').filter((each) => each !== '' && !PRETTY_NAME.test(each));
      files.write(MACHINE_INFO, `${[...others, line].join('\n')}\n`, old === undefined ? { mode: 0o644 } : {});
      return true;
    },
  }),
};
