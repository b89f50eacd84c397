import { arg, parseOptions, type Warn } from '@saltern/arguments';
import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { type Entries, isSwitchedOn, readEach } from '../entries.ts';
import { readDiskLimits, readLoad, readServices, readWatchedPaths } from './options.ts';

const READERS = { diskusage: readDiskLimits, inotify: readWatchedPaths, load: readLoad, service: readServices };

type Kind = keyof typeof READERS;

export const BEACON_KINDS = Object.keys(READERS) as Kind[];

export type BeaconOptions<Which extends Kind> = ReturnType<(typeof READERS)[Which]>;

export type Beacon = {
  readonly name: string;
  readonly declared: Value;
  readonly intervalMs: number;
  readonly enabled: boolean;
  readonly runsOnce: boolean;
  readonly isQuietDuringStateRuns: boolean;
} & { [Which in Kind]: { readonly kind: Which; readonly options: BeaconOptions<Which> } }[Kind];

export class UnknownBeaconError extends UserError {}

const LONGEST_INTERVAL_SECONDS = 14 * 86_400;

const common = z.object({
  beacon_module: arg.text.optional(),
  interval: arg.number
    .refine((seconds) => seconds > 0 && seconds <= LONGEST_INTERVAL_SECONDS, 'must be from a second to 14 days')
    .default(1),
  enabled: arg.flag.default(true),
  run_once: arg.flag.default(false),
  disable_during_state_run: arg.flag.default(false),
});

/** Salt writes a beacon's options as a list of small mappings. */
export function beaconEntries(declared: Value): Mapping {
  const parts = [declared ?? []].flat();
  if (!parts.every(isMapping)) throw new UserError("A beacon's options must be a list of mappings");
  return new Map(parts.flatMap((part) => [...part]));
}

/** Throws a `UserError` for a declaration that cannot be followed. */
export function readBeacon(name: string, declared: Value, warn: Warn): Beacon {
  const entries = [...beaconEntries(declared)].filter(([key]) => key !== '_beacon_name');
  const isCommon = ([key]: [Value, Value]): boolean => Object.hasOwn(common.shape, str(key));
  const given = parseOptions(common, new Map(entries.filter(isCommon)), warn);
  const kind = (given.beacon_module ?? name) as Kind;
  if (!BEACON_KINDS.includes(kind))
    throw new UnknownBeaconError(`Beacon "${kind}" is not available.`, {
      hint: `There are ${BEACON_KINDS.join(', ')}.`,
    });
  return {
    name,
    declared,
    kind,
    options: READERS[kind](new Map(entries.filter((entry) => !isCommon(entry))), warn),
    intervalMs: Math.max(given.interval, 1) * 1000,
    enabled: given.enabled,
    runsOnce: given.run_once,
    isQuietDuringStateRuns: given.disable_during_state_run,
  } as Beacon;
}

export function readBeacons(section: Mapping): Entries<Beacon> {
  return readEach(
    [...section].filter(([name]) => name !== 'enabled'),
    (name, declared, warn) => {
      const beacon = readBeacon(name, declared, warn);
      return { ...beacon, enabled: beacon.enabled && isSwitchedOn(section) };
    },
  );
}
