import { createHash } from 'node:crypto';
import type { Call, RunKind } from '@saltern/client';
import type { Requester } from '../access/requester.ts';
import type { Parts } from '../parts.ts';
import { targetingOf } from '../runners/arguments.ts';
import { ORCHESTRATION_KEYWORD } from '../runs/causes.ts';
import type { RunOutcome } from '../runs/run.ts';
import { shownCalls } from './arguments.ts';
import { withList } from './audit-log.ts';
import { type Attempt, actorOf } from './deed.ts';
import { ROOM } from './jobs.ts';
import { isRefusal } from './refusals.ts';

// A function that is in neither of the first two lists counts as one that changes something.

/** They show contents, and change nothing. Scripts and pages ask again and again, so a repeat is not recorded. */
const REVEALING = {
  runner:
    /^(overview\.(returns?|minions?|history|job_words|pillar|minion_drift|plan_changes|run)|saltclass\.\w+|jobs\.(lookup_jid|list_job|print_job|last_run)|cache\.(grains|pillar|mine)|pillar\.show_\w+|mine\.get|config\.get|sdb\.get|plan\.show|drift\.list|audit\.search)$/,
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

interface AskedRun {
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

/** `args` are as the function gets them. */
export function weightOf(kind: RunKind, fun: string, args: Record<string, unknown>): 'change' | 'read' | undefined {
  if (kind === 'runner' && fun === 'manage.down' && !args.removekeys) return undefined;
  if (kind === 'runner' && fun === 'overview.pillar' && !args.reveal) return undefined;
  if (REVEALING[kind].test(fun)) return 'read';
  return UNRECORDED[kind].test(fun) ? undefined : 'change';
}

interface AdmittedRun extends AskedRun {
  readonly args: Record<string, unknown>;
  /** The lists above say nothing of a user's own runner, whose name may fit them. */
  readonly isBuiltIn: boolean;
}

async function minionsOf({ args }: AdmittedRun, { matcher }: Parts<'matcher'>): Promise<readonly string[] | undefined> {
  const minion = [args.minion, args.minion_id].find((id) => typeof id === 'string');
  if (minion) return [minion.slice(0, 256)];
  if (args.tgt === undefined) return undefined;
  // The run itself reports a target that cannot be read.
  const targeting = targetingOf(args as Parameters<typeof targetingOf>[0]);
  return (await matcher.search(targeting, { isQuiet: true }).catch(() => undefined))?.minions;
}

/** A page asks for the rows that are in sight, and to scroll is no new look. */
function withoutRows(run: AskedRun): AskedRun {
  if (!/^overview\.(minions|returns)$/.test(run.call.fun)) return run;
  return {
    ...run,
    call: { ...run.call, kwargs: new Map([...run.call.kwargs].filter(([name]) => name !== 'minions')) },
  };
}

/**
 * Rejects for a change that cannot be recorded, unless the master's own user asks, who may have to mend the store.
 * Gives what records the run's end. One that succeeds gets no second record.
 */
export async function recordRun(
  parts: Parts<'audit' | 'matcher'>,
  run: AdmittedRun,
  jid: string,
): Promise<(outcome: RunOutcome) => void> {
  const [{ audit }, { fun }] = [parts, run.call];
  const weight = run.isBuiltIn ? weightOf(run.kind, fun, run.args) : 'change';
  const attempt = weight && runAttempt(withoutRows(run), 'started');
  let started: Attempt | undefined;
  if (attempt && !(weight === 'read' && isRepeat(attempt))) {
    started = await withList({ ...attempt, minions: await minionsOf(run, parts), jid });
    const deed = { ...started, outcome: 'started' } as const;
    if (weight === 'change' && run.requester.rights && !BRAKES.test(fun)) await audit.require(deed);
    else audit.note(deed);
  }
  const ended = (): Attempt => ({ ...runAttempt(run, 'refused'), minions: started?.minions, list: started?.list, jid });
  return ({ success, error }) => {
    if (isRefusal(error)) audit.noteRefusal(error, ended);
    else if (!success && weight === 'change') {
      const reason = run.isBuiltIn && TELLS_WHY.test(fun) ? error?.message : undefined;
      audit.note({ ...ended(), outcome: 'failed', reason });
    }
  };
}
