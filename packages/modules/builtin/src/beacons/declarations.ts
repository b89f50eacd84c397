import { arg, type Context, type ReadContext } from '@saltern/kit';
import { Registry } from '@saltern/registry';
import {
  type BeaconReader,
  beaconEntries,
  beaconsOf,
  OwnSection,
  readBeacon,
  UnknownBeaconError,
} from '@saltern/schedule';
import { describeError, isTruthy, type Mapping, repr, str, UserError, type Value } from '@saltern/values';

export const beaconName = arg.text.describe(
  "The beacon's name, which is also its kind unless it has a `beacon_module`.",
);

export const sectionOf = ({ settings, log }: ReadContext): OwnSection => new OwnSection(settings, 'beacons', log);

/** A beacon and where it is declared. */
export interface Found {
  readonly options: Mapping;
  readonly isPillars: boolean;
}

export async function findBeacon(context: ReadContext, name: string): Promise<Found | undefined> {
  const section = sectionOf(context);
  const own = section.current().get(name);
  const declared = own ?? section.partOf(await context.pillar()).get(name);
  if (declared === undefined || name === 'enabled') return undefined;
  return { options: beaconEntries(declared), isPillars: own === undefined };
}

export const asList = (options: Mapping): Value[] => [...options].map((entry) => new Map([entry]));

export const isEnabled = ({ options }: Found): boolean => isTruthy(options.get('enabled') ?? true);

/** Why a beacon cannot be declared so, if it cannot. Here an option without effect is a reason, as there is someone to tell. */
export function objectionTo(
  kinds: Registry<BeaconReader>,
  name: string,
  declared: Value,
  doing: 'adding' | 'modifying',
): string | undefined {
  try {
    const refuse = (message: string): never => {
      throw new UserError(message);
    };
    readBeacon(name, declared, refuse, kinds);
    return undefined;
  } catch (error) {
    if (error instanceof UnknownBeaconError) return error.message;
    if (error instanceof UserError)
      return `Beacon ${name} configuration invalid, not ${doing}.\n${describeError(error)}`;
    throw error;
  }
}

/** The same, for which a beacon of the tree's is asked too. */
export async function objectionFrom(
  context: Context,
  name: string,
  declared: Value,
  doing: 'adding' | 'modifying',
): Promise<string | undefined> {
  const kinds = beaconsOf(context.settings);
  const objection = objectionTo(kinds, name, declared, doing);
  const beacon = objection === undefined ? readBeacon(name, declared, () => {}, kinds) : undefined;
  if (beacon?.kind !== 'own') return objection;
  const own = new Registry('beacons', { tree: context.catalog.own?.<Validating>('beacons') }, context.settings);
  const reason = await own.find(beacon.module)?.validate?.(beacon.options, context);
  return reason === undefined ? undefined : `Beacon ${name} configuration invalid, not ${doing}.\n${reason}`;
}

interface Validating {
  validate?(options: Mapping, context: Context): string | undefined | Promise<string | undefined>;
}

export const pillarsOwn = (verb: string, name: string): string =>
  `Cannot ${verb} beacon item ${name}, it is configured in pillar.`;

/** As Salt shows a change: one line an option, and all of them in one hunk. */
export function diffOf(old: Mapping, wanted: Mapping): string {
  const linesOf = (options: Mapping): string[] =>
    [...options].map(([key, value]) => `${str(key)}:${repr(value)}\n`).sort();
  const [before, after] = [linesOf(old), linesOf(wanted)];
  const rangeOf = ({ length }: string[]): string => (length === 1 ? '1' : `${Math.min(length, 1)},${length}`);
  const lines = [
    ...before.map((line) => `${after.includes(line) ? ' ' : '-'}${line}`),
    ...after.filter((line) => !before.includes(line)).map((line) => `+${line}`),
  ];
  return `--- \n+++ \n@@ -${rangeOf(before)} +${rangeOf(after)} @@\n${lines.join('')}`;
}

/** Null removes the beacon. */
export const setBeacon = (context: ReadContext, name: string, declared: Value, isSaved = false): Promise<void> =>
  sectionOf(context).change(isSaved, () => new Map([[name, declared]]));
