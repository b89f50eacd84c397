import { arg, parseOptions, type Warn } from '@saltern/arguments';
import { Registry, type Source, syncedElsewhere, tableSource } from '@saltern/registry';
import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { type Entries, isSwitchedOn, readEach } from '../entries.ts';
import { readJournalMatches, readLoginRules, readLogPatterns } from './log-options.ts';
import {
  readCertificates,
  readInterfaceLimits,
  readPackages,
  readProcessStates,
  readStatusParts,
  readUsageLimit,
} from './machine-options.ts';
import { readDiskLimits, readLoad, readServices, readWatchedPaths } from './options.ts';

const READERS = {
  btmp: readLoginRules,
  cert_info: readCertificates,
  diskusage: readDiskLimits,
  inotify: readWatchedPaths,
  journald: readJournalMatches,
  load: readLoad,
  log: readLogPatterns,
  memusage: readUsageLimit,
  network_info: readInterfaceLimits,
  pkg: readPackages,
  ps: readProcessStates,
  service: readServices,
  status: readStatusParts,
  swapusage: readUsageLimit,
  wtmp: readLoginRules,
};

export type Kind = keyof typeof READERS;

/** Gives what a beacon has beside the options of every kind. */
export type BeaconReader = (options: Mapping, warn: Warn) => Watching;

const OURS = tableSource(
  new Map(
    Object.entries(READERS).map(([kind, read]): [string, BeaconReader] => [
      kind,
      (options, warn) => ({ kind, options: read(options, warn) }) as Watching,
    ]),
  ),
);

/** Only its own code knows the options of a user's beacon. */
export const ownBeacon =
  (module: string): BeaconReader =>
  (options) => ({ kind: 'own', module, options });

export const beaconsWith = (tree?: Source<BeaconReader>, settings?: object): Registry<BeaconReader> =>
  new Registry('beacons', { tree, ours: OURS }, settings);

/** The kinds of beacon that a minion has. None of the tree's code is run to tell. */
export const beaconsOf = (settings: { readonly cachedir: string }): Registry<BeaconReader> =>
  beaconsWith(syncedElsewhere(settings, 'beacons', ownBeacon), settings);

export type BeaconOptions<Which extends Kind> = ReturnType<(typeof READERS)[Which]>;

export type Beacon = {
  readonly name: string;
  readonly declared: Value;
  readonly intervalMs: number;
  readonly enabled: boolean;
  readonly runsOnce: boolean;
  readonly isQuietDuringStateRuns: boolean;
} & Watching;

type Watching =
  | { [Which in Kind]: { readonly kind: Which; readonly options: BeaconOptions<Which> } }[Kind]
  | { readonly kind: 'own'; readonly module: string; readonly options: Mapping };

export class UnknownBeaconError extends UserError {}

const LONGEST_INTERVAL_SECONDS = 14 * 86_400;

export const commonOptions = z.object({
  beacon_module: arg.text.optional().describe("The kind, where the beacon's name is not that."),
  interval: arg.number
    .refine((seconds) => seconds > 0 && seconds <= LONGEST_INTERVAL_SECONDS, 'must be from a second to 14 days')
    .default(1)
    .describe('Seconds between two looks. The first is at its start.'),
  enabled: arg.flag.default(true).describe('With False it is kept, and does not look.'),
  run_once: arg.flag.default(false).describe('It looks only once.'),
  disable_during_state_run: arg.flag
    .default(false)
    .describe('It is silent while states run. Files that change meanwhile are never reported.'),
});

/** Salt writes a beacon's options as a list of small mappings. */
export function beaconEntries(declared: Value): Mapping {
  const parts = [declared ?? []].flat();
  if (!parts.every(isMapping)) throw new UserError("A beacon's options must be a list of mappings");
  return new Map(parts.flatMap((part) => [...part]));
}

/** Throws a `UserError` for a declaration that cannot be followed. */
export function readBeacon(name: string, declared: Value, warn: Warn, kinds = beaconsWith()): Beacon {
  const entries = [...beaconEntries(declared)].filter(([key]) => key !== '_beacon_name');
  const isCommon = ([key]: [Value, Value]): boolean => Object.hasOwn(commonOptions.shape, str(key));
  const given = parseOptions(commonOptions, new Map(entries.filter(isCommon)), warn);
  const kind = given.beacon_module ?? name;
  const read = kinds.find(kind);
  if (!read) throw new UnknownBeaconError(`Beacon "${kind}" is not available.`, { hint: kinds.hintFor(kind) });
  return {
    name,
    declared,
    ...read(new Map(entries.filter((entry) => !isCommon(entry))), warn),
    intervalMs: Math.max(given.interval, 1) * 1000,
    enabled: given.enabled,
    runsOnce: given.run_once,
    isQuietDuringStateRuns: given.disable_during_state_run,
  };
}

export function readBeacons(section: Mapping, kinds: Registry<BeaconReader>): Entries<Beacon> {
  return readEach(
    [...section].filter(([name]) => name !== 'enabled'),
    (name, declared, warn) => {
      const beacon = readBeacon(name, declared, warn, kinds);
      return { ...beacon, enabled: beacon.enabled && isSwitchedOn(section) };
    },
  );
}
