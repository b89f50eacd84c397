import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMasterConfig } from '@saltern/config';
import { type Minion, readFleet } from './fleet.ts';
import type { Outcome } from './outcome.ts';
import type { Impact, ImpactGroup, ImpactOptions } from './report.ts';
import { prepareRevisions } from './revisions.ts';
import { outcomesOf } from './workers.ts';

function reportOf(minions: readonly Minion[], outcomes: ReadonlyMap<string, Outcome>): Impact {
  const groups = new Map<string, ImpactGroup>();
  const [failed, unknown] = [new Map<string, string>(), new Map<string, string>()];
  const unchanged: string[] = [];
  for (const { id } of minions) {
    const { changes, ...outcome } = outcomes.get(id) as Outcome;
    if (outcome.failed !== undefined) failed.set(id, outcome.failed);
    else if (outcome.unknown !== undefined) unknown.set(id, outcome.unknown);
    else if (!changes) unchanged.push(id);
    else {
      const key = JSON.stringify(changes);
      if (!groups.has(key)) groups.set(key, { minions: [], ...changes });
      groups.get(key)?.minions.push(id);
    }
  }
  return {
    groups: [...groups.values()].sort((one, other) => other.minions.length - one.minions.length),
    unchanged,
    failed: Object.fromEntries(failed),
    unknown: Object.fromEntries(unknown),
  };
}

export async function survey(options: ImpactOptions, workerCommand?: readonly string[]): Promise<Impact> {
  const config = loadMasterConfig({ configDir: options.configDir });
  const scratch = mkdtempSync(join(tmpdir(), 'saltern-impact-'));
  const clean = (): void => rmSync(scratch, { recursive: true, force: true });
  process.once('exit', clean);
  try {
    const prepared = await prepareRevisions(config, options, scratch);
    const minions = await readFleet(config.settings, options.grains);
    return reportOf(minions, await outcomesOf(minions, config, prepared, workerCommand));
  } finally {
    process.off('exit', clean);
    clean();
  }
}
