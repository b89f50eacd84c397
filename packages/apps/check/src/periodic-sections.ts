import {
  beaconsWith,
  type Fault,
  optionsWithoutEffectOnMaster,
  ownBeacon,
  readBeacons,
  readSchedule,
} from '@saltern/schedule';
import { isMapping, type Mapping, type Place, str, type Value } from '@saltern/values';
import { isUnknown, knownText } from './outline.ts';
import type { Tools } from './tools.ts';

export const PERIODIC_KEYS = ['schedule', 'beacons', 'mine_functions'] as const;

export interface PeriodicSection {
  readonly key: (typeof PERIODIC_KEYS)[number];
  readonly entries: Mapping;
  readonly isOnMaster: boolean;
  /** Off for a pillar's, which other files may complete. */
  readonly isWhole: boolean;
  placeOf(name: string): Place;
}

function mineFunctionOf(name: Value, declared: Value): Value | undefined {
  return (
    [declared]
      .flat()
      .filter(isMapping)
      .find((item) => item.has('mine_function'))
      ?.get('mine_function') ?? name
  );
}

/** Checks the `schedule`, `beacons` or `mine_functions` of a config or a pillar file. */
export async function checkPeriodicSection(section: PeriodicSection, { findings, knownModules }: Tools): Promise<void> {
  const { key, isOnMaster, isWhole, placeOf } = section;
  const known: Mapping = new Map(
    [...section.entries].filter(([name, declared]) => !isUnknown(name) && !isUnknown(declared)),
  );
  const report = ({ name, message, isWarning }: Fault): void => {
    if (!isWhole && message.includes("needs a 'function'")) return;
    const place = placeOf(name);
    findings.add(isWarning ? 'warning' : 'error', {
      kind: 'setting',
      place,
      subject: name,
      message: `${key} '${name}': ${message}`,
    });
  };
  if (key === 'beacons') {
    const own = knownModules.tree('beacons', ownBeacon);
    const find = (name: string) => {
      knownModules.checkExtension(beaconsWith(own), name, 'setting', placeOf(name));
      return ownBeacon(name);
    };
    readBeacons(known, beaconsWith({ ...own, borrowed: { names: () => [], find } })).faults.forEach(report);
  } else if (key === 'schedule') {
    const { entries, faults } = readSchedule(known);
    faults.forEach(report);
    for (const job of entries) {
      const { name, call } = job;
      if (!isOnMaster) await knownModules.checkFunction(call.fun, placeOf(name));
      else {
        await knownModules.checkOnMaster('runner', call.fun, placeOf(name));
        for (const message of optionsWithoutEffectOnMaster(job)) report({ name, message, isWarning: true });
      }
    }
  } else {
    for (const [name, declared] of known) {
      const fun = knownText(mineFunctionOf(name, declared));
      if (fun?.includes('.')) await knownModules.checkFunction(fun, placeOf(str(name)));
    }
  }
}
