import { createHash } from 'node:crypto';
import type { Call, RunKind } from '@saltern/client';
import type { Requester } from '../access/requester.ts';
import { ORCHESTRATION_KEYWORD } from '../runs/causes.ts';
import type { RunOutcome } from '../runs/run.ts';
import { shownCalls } from './arguments.ts';
import type { AuditLog } from './audit-log.ts';
import { type Attempt, actorOf } from './deed.ts';
import { ROOM } from './jobs.ts';
import { isRefusal } from './refusals.ts';

// A function that is in neither of the first two lists, such as a user's own, counts as one that changes something.

/** They show contents, and change nothing. Scripts and pages ask again and again, so a repeat is not recorded. */
const REVEALING = {
  runner:
    /^(overview\.(return|pillar|minion_drift|plan_changes|run)|saltclass\.\w+|jobs\.(lookup_jid|list_job|print_job|last_run)|cache\.(grains|pillar|mine)|pillar\.show_\w+|mine\.get|config\.get|sdb\.get|plan\.show|drift\.list|audit\.search)$/,
  wheel: /^(config\.values|(file|pillar)_roots\.read)$/,
};

/** They only list, or say how things stand. */
const UNRECORDED = {
  runner:
    /^((overview|doc|inventory|match)\.\w+|batch\.(status|list_active)|jobs\.(active|exit_success|list_jobs\w*)|manage\.((not_)?(alived|allowed|joined|present)|list_\w+|up|status|reaped|masters|versions)|fileserver\.(envs|\w+_list)|(plan|reactor|tokens)\.list|key\.master_status)$/,
  wheel: /^(key\.(list\w*|finger\w*|\w*key_str|name_match|print)|minions\.connected|\w+_roots\.(find|list_\w+))$/,
};

/** They must work while the store does not. */
const BRAKES = /^batch\.(stop|pause)$/;
/** Their errors quote no file and no value. */
const TELLS_WHY = /^(batch|tokens|key)\.|^plan\.apply$/;

const [REPEAT_MS, MOST_REMEMBERED] = [600_000, 10_000];
/** When each was recorded, oldest first. */
const recentReads = new Map<string, number>();

function isRepeat(attempt: Attempt): boolean {
  const now = performance.now();
  for (const [old, atMs] of recentReads) {
    if (now - atMs < REPEAT_MS && recentReads.size < MOST_REMEMBERED) break;
    recentReads.delete(old);
  }
  const key = createHash('sha256').update(JSON.stringify(attempt)).digest('base64');
  if (recentReads.has(key)) return true;
  recentReads.set(key, now);
  return false;
}

export interface AskedRun {
  readonly kind: RunKind;
  readonly call: Call;
  readonly requester: Requester;
}

export function runAttempt({ kind, call, requester }: AskedRun, outcome: keyof typeof ROOM): Attempt {
  const kwargs = new Map(call.kwargs);
  const parent = kwargs.get(ORCHESTRATION_KEYWORD);
  kwargs.delete(ORCHESTRATION_KEYWORD);
  return {
    ...actorOf(requester),
    kind,
    function: call.fun,
    calls: shownCalls([{ ...call, kwargs }], ROOM[outcome]),
    details: typeof parent === 'string' ? { orchestration: parent.slice(0, 20) } : undefined,
  };
}

function weightOf({ kind, call }: AskedRun, args: Record<string, unknown>): 'change' | 'read' | undefined {
  if (kind === 'runner' && call.fun === 'manage.down' && !args.removekeys) return undefined;
  if (kind === 'runner' && call.fun === 'overview.pillar' && !args.reveal) return undefined;
  if (REVEALING[kind].test(call.fun)) return 'read';
  return UNRECORDED[kind].test(call.fun) ? undefined : 'change';
}

/** Rejects for a change that cannot be recorded, unless the master's own user asks, who may have to mend the store. */
export async function recordRun(
  audit: AuditLog,
  run: AskedRun,
  args: Record<string, unknown>,
  jid: string,
): Promise<void> {
  const weight = weightOf(run, args);
  if (!weight) return;
  const attempt = runAttempt(run, 'started');
  if (weight === 'read' && isRepeat(attempt)) return;
  const minion = [args.minion, args.minion_id].find((id) => typeof id === 'string');
  const deed = { ...attempt, minions: minion ? [minion.slice(0, 256)] : undefined, jid, outcome: 'started' } as const;
  if (weight === 'change' && run.requester.rights && !BRAKES.test(run.call.fun)) await audit.require(deed);
  else audit.note(deed);
}

/** A run that succeeds gets no second record. */
export function recordRunsEnd(
  audit: AuditLog,
  run: AskedRun,
  args: Record<string, unknown>,
  jid: string,
  { success, error }: RunOutcome,
): void {
  if (isRefusal(error)) audit.noteRefusal(error, () => ({ ...runAttempt(run, 'refused'), jid }));
  else if (!success && weightOf(run, args) === 'change') {
    const reason = TELLS_WHY.test(run.call.fun) ? error?.message : undefined;
    audit.note({ ...runAttempt(run, 'refused'), jid, outcome: 'failed', reason });
  }
}
