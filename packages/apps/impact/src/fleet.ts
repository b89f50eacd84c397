import { readFileSync } from 'node:fs';
import { parseJson, unpack } from '@saltern/codecs';
import { type MasterSettings, silentLog } from '@saltern/config';
import {
  compareText,
  decodeText,
  isMapping,
  type Mapping,
  messageOf,
  str,
  UserError,
  type Value,
} from '@saltern/values';

export interface Minion {
  readonly id: string;
  /** Empty if the master knows none. */
  readonly grains: Mapping;
  readonly saltenv?: string;
  readonly pillarenv?: string;
  /** In place of its highstate. */
  readonly sls?: readonly string[];
  /** Laid over its pillar, as by `pillar=`. It is no secret. */
  readonly pillar?: Mapping;
  readonly answers?: Answers;
}

/** What a made-up minion says to calls that would ask its machine. */
export interface Answers {
  has(name: string): boolean;
  to(name: string, args: readonly Value[], kwargs: Mapping): Value | undefined;
}

const HOW_TO_WRITE = "Write the grains to a file with salt-run --out=json cache.grains '*', and name it with --grains.";

function minionsInFile(file: string): Minion[] {
  try {
    const fleet = parseJson(decodeText(readFileSync(file), file));
    if (!isMapping(fleet)) throw new UserError('it must map minions to their grains');
    return Array.from(fleet, ([id, grains]) => {
      if (grains !== null && !isMapping(grains)) throw new UserError(`those of '${str(id)}' are not a mapping`);
      return { id: str(id), grains: grains ?? new Map() };
    });
  } catch (cause) {
    const place = { file, line: cause instanceof UserError ? cause.place?.line : undefined };
    throw new UserError(`Cannot read the grains: ${messageOf(cause)}`, { place, hint: HOW_TO_WRITE, cause });
  }
}

async function minionsInStore(settings: MasterSettings): Promise<Minion[]> {
  const { peekAtMinions } = await (await import('@saltern/store')).loadStoreTools();
  const rows = await peekAtMinions(settings, silentLog).catch((cause) => {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(cause.message, { place: cause.place, hint: cause.hint ?? HOW_TO_WRITE, cause });
  });
  return Array.from(rows, ([id, row]) => ({
    id,
    grains: row ? (unpack(row.grains) as Mapping) : new Map(),
    saltenv: row?.saltenv ?? undefined,
    pillarenv: row?.pillarenv ?? undefined,
  }));
}

/** Sorted by id. */
export async function readFleet(settings: MasterSettings, file: string | undefined): Promise<Minion[]> {
  const minions = file === undefined ? await minionsInStore(settings) : minionsInFile(file);
  if (minions.length === 0) throw new UserError(`There are no minions in ${file ?? "the master's store"}`);
  return minions.sort((one, other) => compareText(one.id, other.id));
}
