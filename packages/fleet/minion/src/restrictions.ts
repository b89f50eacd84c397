import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  makePrivateFolder,
  packStored,
  readIfPresent,
  removeIfPresent,
  unpackStored,
  writeAtomically,
} from '@saltern/disk';
import type { MinionParts, Outcome } from '@saltern/runtime';
import { isTruthy, type Mapping, mapping, str, type Value } from '@saltern/values';

// What a pillar forbids jobs to do is kept where each job finds it without asking the master.

const KEYS: readonly Value[] = [
  'minion_blackout',
  'minion_blackout_whitelist',
  'cmd_blacklist_glob',
  'cmd_whitelist_glob',
];

const WAY_OUT = 'saltutil.refresh_pillar';
const REFUSAL =
  "Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to resume operations. " +
  `Only ${WAY_OUT} allowed in blackout mode.`;

type Place = { readonly sock_dir: string };

export const RESTRICTIONS_NOTE = 'restrictions.pillar';

const noteIn = ({ sock_dir }: Place): string => join(sock_dir, RESTRICTIONS_NOTE);

/** A note that cannot be read forbids everything, until the pillar is refreshed. */
export function notedRestrictions(place: Place): Mapping {
  const file = noteIn(place);
  try {
    return existsSync(file) ? (unpackStored(readFileSync(file), file) as Mapping) : new Map();
  } catch {
    return mapping({ minion_blackout: true });
  }
}

/** A pillar that failed to compile lifts none. */
export function noteRestrictions(place: Place, pillar: Mapping): void {
  const found = [...pillar].filter(([key, value]) =>
    key === 'test' ? value === true : KEYS.includes(key) && isTruthy(value),
  );
  const all = new Map([...found, ...(pillar.has('_errors') ? notedRestrictions(place) : [])]);
  const file = noteIn(place);
  if (all.size === 0) removeIfPresent(file);
  else if (!readIfPresent(file)?.equals(packStored(all))) {
    makePrivateFolder(place.sock_dir);
    writeAtomically(file, packStored(all), { durable: false });
  }
}

const blacksOut = (data: Mapping, fun: string): boolean =>
  isTruthy(data.get('minion_blackout')) && ![data.get('minion_blackout_whitelist') ?? []].flat().map(str).includes(fun);

/** A job must be able to mend a broken grains file, unless that file may ask for a blackout. */
function besideBrokenFile({ config_dir, grains }: MinionParts['config']['settings']): Mapping {
  // Without null bytes, so that the name shows in UTF-16 too.
  const text = readIfPresent(join(config_dir, 'grains'))?.toString('latin1').replaceAll('\0', '');
  return text?.includes('minion_blackout') ? mapping({ minion_blackout: true }) : grains;
}

/** What a job of the daemon gets in place of its function's outcome, while pillar or grains have `minion_blackout`. */
export async function blackoutRefusal({ config, grains }: MinionParts, fun: string): Promise<Outcome | undefined> {
  if (fun === WAY_OUT) return undefined;
  const sources = [
    notedRestrictions(config.settings),
    await grains.current().catch(() => besideBrokenFile(config.settings)),
  ];
  if (!sources.some((data) => blacksOut(data, fun))) return undefined;
  return { value: `ERROR executing '${fun}': ${REFUSAL}`, retcode: 1, success: false };
}
