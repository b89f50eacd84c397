import {
  arg,
  defineFunction,
  defineState,
  defineStepFunction,
  type FileReader,
  isFile,
  queryOrFail,
  readTextFile,
  type Step,
  type Steps,
  settled,
  step,
  stepsIn,
  type TextFile,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

const ZONES = '/usr/share/zoneinfo';
const [LOCALTIME, NAME_FILE, ADJTIME] = ['/etc/localtime', '/etc/timezone', '/etc/adjtime'];
/** What hwclock takes a missing /etc/adjtime for. */
const NO_DRIFT = ['0.0 0 0.0', '0'];

const zoneArg = arg.text
  .refine((zone) => /^\w[\w+-]*(\/\w[\w+-]*)*$/.test(zone), 'must be the name of a time zone, such as Europe/Lisbon')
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

const clockIn = (adjtime: TextFile): Clock => (adjtime.lines[2]?.text.trim() === 'LOCAL' ? 'localtime' : 'UTC');

const missingZone = (files: FileReader, zone: string): string | undefined =>
  isFile(files, `${ZONES}/${zone}`) ? undefined : `Zone does not exist: ${ZONES}/${zone}`;

/** These are the files that `timedatectl` changes too, and systemd watches the link. */
const setZone = (zone: string, nameFile: TextFile): Steps => [
  step.symlink(LOCALTIME, `${ZONES}/${zone}`),
  nameFile.bytes && step.edit(nameFile, [zone]),
];

const setClock = (clock: Clock, adjtime: TextFile): Step =>
  step.edit(adjtime, [...NO_DRIFT.map((line, at) => adjtime.lines[at] ?? line), clock === 'UTC' ? clock : 'LOCAL']);

export const states = {
  system: defineState({
    doc:
      "Sets the machine's time zone, and whether its hardware clock is taken to run in UTC.\n\n" +
      'It changes the link `/etc/localtime`, `/etc/timezone` if there is one, and the last line of ' +
      '`/etc/adjtime`. It neither calls `timedatectl` nor sets the hardware clock.',
    examples: ['Europe/Lisbon:\n  timezone.system: []'],
    undoable: 'yes',
    args: z.object({ name: zoneArg, utc: arg.flag.default(true).describe('The hardware clock runs in UTC.') }),
    inspect: ({ name }, { host: { files } }) => ({
      setsZone: !isZone(files, name),
      nameFile: readTextFile(files, NAME_FILE),
      adjtime: readTextFile(files, ADJTIME),
      unmet: missingZone(files, name),
    }),
    plan({ name, utc }, { setsZone, nameFile, adjtime, unmet }) {
      const [clock, shown]: [Clock, string] = utc ? ['UTC', 'True'] : ['localtime', 'False'];
      const setsClock = clockIn(adjtime) !== clock;
      if (!setsZone && !setsClock) return settled(`Timezone ${name} already set, UTC already set to ${name}`);
      const say = (ofZone: string, ofClock: string): string =>
        [setsZone && ofZone, setsClock && ofClock].filter(Boolean).join(', ');
      const zoneSteps = setsZone ? [...setZone(name, nameFile), { changes: { timezone: name }, preview: {} }] : [];
      return {
        steps: stepsIn([...zoneSteps, setsClock && { ...setClock(clock, adjtime), changes: { utc }, preview: {} }]),
        would: say(`Timezone ${name} needs to be set`, `UTC needs to be set to ${shown}`),
        did: say(`Set timezone ${name}`, `Set UTC to ${shown}`),
        unmet,
      };
    },
  }),
};

const fromDate = (doc: string, format: string) =>
  defineFunction({ doc, run: async (_, { host }) => (await queryOrFail(host.commands, ['date', format])).trim() });

export const functions = {
  get_zone: defineFunction({
    doc: "The name of the machine's time zone.",
    examples: ["salt '*' timezone.get_zone"],
    run: (_, { host: { files } }) => linkedZone(files) ?? recordedZone(files) ?? 'UTC',
  }),
  get_zonecode: fromDate('The abbreviation of the time zone, such as WET.', '+%Z'),
  get_offset: fromDate('The offset from UTC, such as +0100.', '+%z'),
  get_hwclock: defineFunction({
    doc: 'What the hardware clock runs in: UTC or localtime.',
    run: (_, { host }) => clockIn(readTextFile(host.files, ADJTIME)),
  }),
  zone_compare: defineFunction({
    doc: "Whether this is the machine's time zone.",
    examples: ["salt '*' timezone.zone_compare Europe/Lisbon"],
    args: z.object({ timezone: zoneArg }),
    run: ({ timezone }, { host }) => isZone(host.files, timezone),
  }),
  set_zone: defineStepFunction({
    doc: "Sets the machine's time zone.",
    examples: ["salt '*' timezone.set_zone Europe/Lisbon"],
    args: z.object({ timezone: zoneArg }),
    steps({ timezone }, { host: { files } }) {
      const missing = missingZone(files, timezone);
      if (missing) throw new UserError(missing);
      return setZone(timezone, readTextFile(files, NAME_FILE));
    },
  }),
  set_hwclock: defineStepFunction({
    doc: 'Records in /etc/adjtime what the hardware clock runs in.',
    args: z.object({ clock: z.enum(['UTC', 'localtime'], 'must be UTC or localtime').describe('UTC or localtime.') }),
    steps: ({ clock }, { host }) => [setClock(clock, readTextFile(host.files, ADJTIME))],
  }),
};
