import {
  arg,
  type Context,
  defineFunction,
  defineState,
  type FileReader,
  isFile,
  type Module,
  queryOrFail,
  readTextFile,
  type Step,
  saveSystemFile,
  withLines,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

const [ZONES, LOCALTIME, NAME_FILE, ADJTIME] = [
  '/usr/share/zoneinfo',
  '/etc/localtime',
  '/etc/timezone',
  '/etc/adjtime',
];
/** What hwclock takes a missing /etc/adjtime for. */
const NO_DRIFT = ['0.0 0 0.0', '0'];

const zoneArg = arg.text
  .refine((zone) => /^\w[\w+-]*(\/\w[\w+-]*)*$/.test(zone), 'must be the name of a time zone, such as Europe/Lisbon')
  .meta({ type: 'text' })
  .describe('The time zone, such as Europe/Lisbon.');

type Clock = 'UTC' | 'localtime';

const linkedZone = (files: FileReader): string | undefined =>
  files.linkStatus(LOCALTIME)?.kind === 'symlink'
    ? files.linkTarget(LOCALTIME).split(/zoneinfo\/(?:posix\/)?/)[1]
    : undefined;

const recordedZone = (files: FileReader): string | undefined => readTextFile(files, NAME_FILE).lines[0]?.text.trim();

function isZone(files: FileReader, zone: string): boolean {
  const linked = linkedZone(files);
  const rules = files.read(`${ZONES}/${zone}`);
  const isInForce = linked === undefined ? rules && files.read(LOCALTIME)?.equals(rules) : linked === zone;
  return isInForce === true && (recordedZone(files) ?? zone) === zone;
}

const clockOf = (files: FileReader): Clock =>
  readTextFile(files, ADJTIME).lines[2]?.text.trim() === 'LOCAL' ? 'localtime' : 'UTC';

const missingZone = (files: FileReader, zone: string): string | undefined =>
  isFile(files, `${ZONES}/${zone}`) ? undefined : `Zone does not exist: ${ZONES}/${zone}`;

/** These are the files that `timedatectl` changes too, and systemd watches the link. */
function setZone(zone: string, context: Context): void {
  const { files } = context.host;
  files.makeSymlink(LOCALTIME, `${ZONES}/${zone}`);
  if (isFile(files, NAME_FILE)) saveSystemFile({ rewrite: withLines(readTextFile(files, NAME_FILE), [zone]) }, context);
}

function setClock(clock: Clock, context: Context): void {
  const file = readTextFile(context.host.files, ADJTIME);
  const drift = NO_DRIFT.map((line, at) => file.lines[at] ?? line);
  saveSystemFile({ rewrite: withLines(file, [...drift, clock === 'UTC' ? clock : 'LOCAL']) }, context);
}

interface TimeStep extends Step {
  readonly zone?: string;
  readonly clock?: Clock;
}

export const states: Module['states'] = {
  system: defineState({
    doc: "Sets the machine's time zone, and whether its hardware clock is taken to run in UTC.",
    args: z.object({ name: zoneArg, utc: arg.flag.default(true).describe('The hardware clock runs in UTC.') }),
    inspect: ({ name }, { host: { files } }) => ({
      isSet: isZone(files, name),
      clock: clockOf(files),
      unmet: missingZone(files, name),
    }),
    plan({ name, utc }, { isSet, clock, unmet }) {
      const [wanted, shown]: [Clock, string] = utc ? ['UTC', 'True'] : ['localtime', 'False'];
      if (isSet && clock === wanted) {
        const comment = `Timezone ${name} already set, UTC already set to ${name}`;
        return { steps: [], would: comment, did: comment };
      }
      const parts = [
        {
          step: { zone: name, changes: { timezone: name } },
          would: `Timezone ${name} needs to be set`,
          did: `Set timezone ${name}`,
        },
        {
          step: { clock: wanted, changes: { utc } },
          would: `UTC needs to be set to ${shown}`,
          did: `Set UTC to ${shown}`,
        },
      ].filter((_, at) => (at === 0 ? !isSet : clock !== wanted));
      const steps = parts.map(({ step }): TimeStep => ({ ...step, preview: {} }));
      return {
        steps,
        would: parts.map(({ would }) => would).join(', '),
        did: parts.map(({ did }) => did).join(', '),
        unmet,
      };
    },
    apply({ zone, clock }: TimeStep, context) {
      if (zone) setZone(zone, context);
      if (clock) setClock(clock, context);
    },
  }),
};

const askDate = async ({ host }: Context, format: string): Promise<string> =>
  (await queryOrFail(host.commands, ['date', format])).trim();
const args = z.object({});

export const functions: Module['functions'] = {
  get_zone: defineFunction({
    doc: "The name of the machine's time zone.",
    args,
    run: (_, { host: { files } }) => linkedZone(files) ?? recordedZone(files) ?? 'UTC',
  }),
  get_zonecode: defineFunction({
    doc: 'The abbreviation of the time zone, such as WET.',
    args,
    run: (_, context) => askDate(context, '+%Z'),
  }),
  get_offset: defineFunction({
    doc: 'The offset from UTC, such as +0100.',
    args,
    run: (_, context) => askDate(context, '+%z'),
  }),
  get_hwclock: defineFunction({
    doc: 'What the hardware clock runs in: UTC or localtime.',
    args,
    run: (_, { host }) => clockOf(host.files),
  }),
  zone_compare: defineFunction({
    doc: "Whether this is the machine's time zone.",
    args: z.object({ timezone: zoneArg }),
    run: ({ timezone }, { host }) => isZone(host.files, timezone),
  }),
  set_zone: defineFunction({
    doc: "Sets the machine's time zone.",
    args: z.object({ timezone: zoneArg }),
    run({ timezone }, context) {
      const missing = missingZone(context.host.files, timezone);
      if (missing) throw new UserError(missing);
      setZone(timezone, context);
      return true;
    },
  }),
  set_hwclock: defineFunction({
    doc: 'Records in /etc/adjtime what the hardware clock runs in.',
    args: z.object({ clock: z.enum(['UTC', 'localtime'], 'must be UTC or localtime').describe('UTC or localtime.') }),
    run({ clock }, context) {
      setClock(clock, context);
      return true;
    },
  }),
};
