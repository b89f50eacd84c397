import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { loadMasterConfig } from '@saltern/config';
import { compileHighstate, type Highstate, syncedFor } from './compile/highstate.ts';
import type { Revision } from './compile/revision.ts';
import { SEALED } from './compile/secrets.ts';
import { type Changes, type Compiled, changesBetween } from './differences.ts';
import { type Minion, readFleet } from './fleet.ts';
import type { Impact, ImpactGroup, ImpactOptions } from './report.ts';
import { openRevisions } from './revisions.ts';
import { WithoutPillar, withPillar } from './showing/shown.ts';

const MOST_FAULTS = 10;

type Outcome = { readonly failed?: string; readonly unknown?: string; readonly changes?: Changes };

async function grainsCodeOf({ minion, revision, tops }: Highstate): Promise<string> {
  const { files } = await revision.codeOf(syncedFor(minion, tops));
  return files.flatMap(({ kind, sha256 }) => (kind === 'grains' ? sha256 : [])).join();
}

async function outcomeFor(
  minion: Minion,
  [before, after]: [Revision, Revision],
  showsPillar: boolean,
): Promise<Outcome> {
  if (minion.grains.size === 0) return { unknown: 'Its grains are not known' };
  const finish = (text: string): string => to.shown.finish(from.shown.finish(text)).replace(SEALED, '<sealed>');
  async function compiledAt(revision: Revision): Promise<Compiled> {
    const highstate = await compileHighstate(minion, revision);
    return { highstate, finish, shown: showsPillar ? withPillar(highstate) : new WithoutPillar(highstate) };
  }
  const [from, to] = [await compiledAt(before), await compiledAt(after)];
  if (to.highstate.faults.length > 0)
    return { failed: finish([...new Set(await to.shown.faults())].slice(0, MOST_FAULTS).join('\n')) };
  if (to.highstate.unknown) return { unknown: to.highstate.unknown };
  if (from.highstate.faults.length === 0) {
    if (from.highstate.unknown) return { unknown: `${from.highstate.unknown}, at the old revision` };
    if ((await grainsCodeOf(from.highstate)) !== (await grainsCodeOf(to.highstate)))
      return { unknown: 'The code in _grains/ changes, and only the minion can tell what its grains will be' };
  }
  return { changes: await changesBetween(from, to) };
}

export async function survey(options: ImpactOptions): Promise<Impact> {
  const config = loadMasterConfig({ configDir: options.configDir });
  const scratch = mkdtempSync(join(tmpdir(), 'saltern-impact-'));
  let revisions: [Revision, Revision] | undefined;
  try {
    revisions = await openRevisions(config, options, scratch);
    const groups = new Map<string, ImpactGroup>();
    const [failed, unknown] = [new Map<string, string>(), new Map<string, string>()];
    const unchanged: string[] = [];
    for (const minion of await readFleet(config.settings, options.grains)) {
      const { changes, ...outcome } = await outcomeFor(minion, revisions, options.showPillar === true);
      if (outcome.failed !== undefined) failed.set(minion.id, outcome.failed);
      else if (outcome.unknown !== undefined) unknown.set(minion.id, outcome.unknown);
      else if (!changes) unchanged.push(minion.id);
      else {
        const key = JSON.stringify(changes);
        if (!groups.has(key)) groups.set(key, { minions: [], ...changes });
        groups.get(key)?.minions.push(minion.id);
      }
      // A program that uses the library has other things to attend to.
      await setImmediate();
    }
    return {
      groups: [...groups.values()].sort((one, other) => other.minions.length - one.minions.length),
      unchanged,
      failed: Object.fromEntries(failed),
      unknown: Object.fromEntries(unknown),
    };
  } finally {
    for (const revision of revisions ?? []) await revision.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}
