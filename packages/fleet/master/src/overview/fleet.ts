import type { Targeting } from '@saltern/client';
import { keepSecondsOf } from '@saltern/config';
import { jidAt } from '@saltern/jobs';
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
import { UserError } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { giveWay } from '../turns.ts';
import { cellOf } from './cells.ts';
import { returnRowsOf, type Viewer } from './jobs.ts';
import { lastHighstatesIn, lastRunsIn } from './last-runs.ts';
import { TextBudget } from './leaves.ts';
import { FAILED } from './state-runs.ts';

export async function fleetOf(
  targeting: Targeting,
  day: string | undefined,
  parts: Parts<'matcher' | 'presence' | 'records' | 'settings' | 'store'>,
): Promise<FleetAnswer> {
  const { matcher, presence, records, settings, store } = parts;
  const { minions } = await matcher.search(targeting);
  const runs = await lastRunsIn(records, keepSecondsOf(settings));
  const highstates = await lastHighstatesIn(records);
  await giveWay();
  const isUnable = new Map((await store.drift.minions()).map((row) => [row.minion, row.isUnable]));
  await giveWay();
  const onDay = new Map((day ? await store.activity.minionsOn(day) : []).map((row) => [row.minion, row]));
  await giveWay();
  const places = (test: (minion: string) => unknown): number[] =>
    minions.flatMap((minion, place) => (test(minion) ? place : []));
  const down = places((minion) => !presence.isConnected(minion));
  const away = down.map((place) => minions[place] as string);
  const seen = await store.activity.lastSeen(away);
  await giveWay();
  const overdueSeconds = settings.highstate_overdue_seconds;
  const dueJid = overdueSeconds > 0 ? jidAt(Math.max(0, Date.now() - overdueSeconds * 1000)) : '';
  return {
    minions,
    down,
    seen_ms: away.map((minion) => seen.get(minion) ?? null),
    failed: places((minion) => FAILED.includes(runs.get(minion)?.standing)),
    overdue: places((minion) => (highstates.get(minion) ?? dueJid) < dueJid),
    overdue_seconds: overdueSeconds,
    no_highstate: places((minion) => !highstates.has(minion)),
    drifted: places((minion) => isUnable.get(minion) === false),
    drift_unknown: places((minion) => isUnable.get(minion)),
    day_ran: places((minion) => onDay.has(minion)),
    day_changed: places((minion) => onDay.get(minion)?.changed),
    day_failed: places((minion) => onDay.get(minion)?.failed),
  };
}

/** Gives its key. */
export function requireAccepted(minion: string, { keys }: Parts<'keys'>): string {
  const publicKey = keys.acceptedKeyOf(minion);
  if (publicKey === undefined) throw new UserError(`No accepted minion has the id ${minion}`);
  return publicKey;
}

async function lastRunsOf(
  minions: readonly string[],
  parts: Parts<'settings'> & Viewer,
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
  parts: Parts<'data' | 'settings'> & Viewer,
): Promise<MinionRow[]> {
  const runs = await lastRunsOf(minions, parts);
  const highstates = await lastHighstatesIn(parts.records);
  return minions.map((id) => {
    const own = parts.data.grainsOf(id);
    const grains = paths.map((path) => cellOf(own, path));
    return { id, grains, run: runs.get(id), highstate: highstates.get(id) };
  });
}

export async function minionOf(
  id: string,
  parts: Parts<'data' | 'keys' | 'presence' | 'settings' | 'store'> & Viewer,
): Promise<MinionAnswer> {
  const publicKey = requireAccepted(id, parts);
  const connected = parts.presence.isConnected(id);
  return {
    id,
    connected,
    seen_ms: connected ? undefined : (await parts.store.activity.lastSeen([id])).get(id),
    fingerprint: fingerprintOf(publicKey),
    grains: new TextBudget().leaves(parts.data.grainsOf(id)),
    run: (await lastRunsOf([id], parts)).get(id),
    highstate: (await lastHighstatesIn(parts.records)).get(id),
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
