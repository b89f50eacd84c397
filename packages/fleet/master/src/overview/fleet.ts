import type { Targeting } from '@saltern/client';
import { keepSecondsOf } from '@saltern/config';
import { fingerprintOf } from '@saltern/keys';
import type {
  FleetAnswer,
  KeyStatus,
  KeysAnswer,
  LastRun,
  MinionAnswer,
  MinionRow,
  TargetStatus,
} from '@saltern/overview';
import { lookup, UserError } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { giveWay } from '../turns.ts';
import { returnRowsOf } from './jobs.ts';
import { lastRunsIn } from './last-runs.ts';
import { clipped, TextBudget, textOf } from './leaves.ts';
import { FAILED } from './state-runs.ts';

const LONGEST_CELL = 200;

export async function fleetOf(
  targeting: Targeting,
  parts: Parts<'matcher' | 'presence' | 'records' | 'settings'>,
): Promise<FleetAnswer> {
  const { matcher, presence, records, settings } = parts;
  const { minions } = await matcher.search(targeting);
  const runs = await lastRunsIn(records, keepSecondsOf(settings));
  const places = (test: (minion: string) => boolean): number[] =>
    minions.flatMap((minion, place) => (test(minion) ? place : []));
  return {
    minions,
    down: places((minion) => !presence.isConnected(minion)),
    failed: places((minion) => FAILED.includes(runs.get(minion)?.standing)),
  };
}

async function lastRunsOf(
  minions: readonly string[],
  parts: Parts<'records' | 'settings'>,
): Promise<Map<string, LastRun>> {
  const all = await lastRunsIn(parts.records, keepSecondsOf(parts.settings));
  const runs = minions.flatMap((minion) => [all.get(minion) ?? []].flat().map((run) => ({ minion, ...run })));
  const found = new Map<string, LastRun>();
  for (const jid of new Set(runs.map((run) => run.jid))) {
    const standings = new Map(runs.filter((run) => run.jid === jid).map((run) => [run.minion, run.standing]));
    for (const { id, tally } of await returnRowsOf(jid, [...standings.keys()], parts))
      found.set(id, { jid, standing: standings.get(id) as TargetStatus, tally });
  }
  return found;
}

export async function minionRowsOf(
  minions: readonly string[],
  paths: readonly string[],
  parts: Parts<'data' | 'records' | 'settings'>,
): Promise<MinionRow[]> {
  const runs = await lastRunsOf(minions, parts);
  return minions.map((id) => {
    const own = parts.data.grainsOf(id);
    const grains = paths
      .map((path) => lookup(own, path))
      .map((value) => (value === undefined ? null : clipped(textOf(value), LONGEST_CELL)));
    return { id, grains, run: runs.get(id) };
  });
}

export async function minionOf(
  id: string,
  parts: Parts<'data' | 'keys' | 'presence' | 'records' | 'settings'>,
): Promise<MinionAnswer> {
  const publicKey = parts.keys.acceptedKeyOf(id);
  if (publicKey === undefined) throw new UserError(`No accepted minion has the id ${id}`);
  return {
    id,
    connected: parts.presence.isConnected(id),
    fingerprint: fingerprintOf(publicKey),
    grains: new TextBudget().leaves(parts.data.grainsOf(id)),
    run: (await lastRunsOf([id], parts)).get(id),
  };
}

export async function keysOf(wanted: KeyStatus, { keys }: Parts<'keys'>): Promise<KeysAnswer> {
  const counts = { pending: 0, denied: 0, rejected: 0, accepted: 0 };
  const listed: KeysAnswer['keys'][number][] = [];
  for (const { minion, status, publicKey } of keys.entries()) {
    counts[status]++;
    if (status !== wanted) continue;
    await giveWay();
    listed.push({ id: minion, status, fingerprint: fingerprintOf(publicKey) });
  }
  return { counts, keys: listed };
}
