import { createHash } from 'node:crypto';
import type { Call, JobRequest } from '@saltern/client';
import { pack } from '@saltern/codecs';
import type { TargetStatus } from '@saltern/overview';
import { isTruthy } from '@saltern/values';

export type Run = { readonly jid: string; readonly standing: TargetStatus; readonly finishedMs: number | null };

export const HIGHSTATE = 'highstate';
export const FAILED: readonly (TargetStatus | undefined)[] = ['failed', 'unhealthy', 'interrupted', 'silent'];
/** A silent minion may yet return, or turn out never to have started. */
const isSettled = ({ standing }: Run): boolean =>
  standing === 'succeeded' || (standing !== 'silent' && FAILED.includes(standing));

/** The functions that apply states, with the arguments that say which. `test` comes next by position. */
const SELECTING_ARGUMENTS = new Map([
  ['state.apply', ['mods']],
  ['state.highstate', []],
  ['state.sls', ['mods']],
  ['state.sls_id', ['id_', 'mods']],
  ['state.top', ['topfn']],
  ['state.single', ['fun', 'name']],
  ['state.high', ['data']],
  ['state.low', ['data']],
  ['state.template', ['tem']],
  ['state.template_str', ['tem']],
  ['state.run_request', ['name']],
]);

export function asksForPreview({ fun, args, kwargs }: Call): boolean {
  const names = SELECTING_ARGUMENTS.get(fun);
  if (!names) return fun.startsWith('state.') && isTruthy(kwargs.get('test'));
  return [args[names.length], kwargs.get('test'), kwargs.get('mock')].some((flag) => isTruthy(flag));
}

/** Which states a job applies, as a text that is equal for the same ones. Nothing for a preview or any other job. */
export function scopeOf({ calls }: Pick<JobRequest, 'calls'>): string | undefined {
  const scopes = calls.flatMap((call) => scopeOfCall(call) ?? []);
  return scopes.includes(HIGHSTATE) ? HIGHSTATE : scopes.join() || undefined;
}

function scopeOfCall(call: Call): string | undefined {
  const { fun, args, kwargs } = call;
  const names = SELECTING_ARGUMENTS.get(fun);
  if (!names || asksForPreview(call)) return undefined;
  const selected = [
    ...names.map((name, place) => args[place] ?? kwargs.get(name) ?? null),
    kwargs.get('exclude') ?? null,
  ];
  if (/apply|highstate/.test(fun) && !selected.some((value) => isTruthy(value))) return HIGHSTATE;
  const selection = pack([fun === 'state.sls' ? 'state.apply' : fun, selected]);
  return createHash('sha256').update(selection).digest('base64');
}

/** One minion's runs. A failure stands until the same states, or a highstate, have run again. */
export class StateRuns {
  /** Newest first, down to the first that is settled. */
  private readonly byScope = new Map<string, Run[]>();

  /** Without a `run`, the minion has not started that job, or has only previewed it. */
  note(scope: string, jid: string, run?: Run): void {
    const others = (this.byScope.get(scope) ?? []).filter((other) => other.jid !== jid);
    const runs = [...others, ...(run ? [run] : [])].sort(newestFirst);
    runs.length = runs.findIndex(isSettled) + 1 || runs.length;
    this.byScope.set(scope, runs);
  }

  silentJobs(): string[] {
    return [...this.byScope.values()].flat().flatMap(({ jid, standing }) => (standing === 'silent' ? jid : []));
  }

  /** A failure that stands, or else the newest run. Only a failed highstate is shown after its job has expired. */
  shown(expiredBeforeMs: number): Run | undefined {
    const isKept = ({ finishedMs }: Run): boolean => finishedMs === null || finishedMs >= expiredBeforeMs;
    const failureIn = (runs: Run[] = []): Run | undefined => runs.find(({ standing }) => FAILED.includes(standing));
    const highstates = this.byScope.get(HIGHSTATE);
    const since = highstates?.find(isSettled)?.jid ?? '';
    for (const [scope, runs] of this.byScope)
      if (scope !== HIGHSTATE && !runs.some((run) => run.jid > since && isKept(run))) this.byScope.delete(scope);
    const runs = [...this.byScope.values()].flat().filter(isKept).sort(newestFirst);
    return failureIn(highstates) ?? failureIn(runs) ?? runs[0];
  }
}

const newestFirst = (a: Run, b: Run): number => (a.jid < b.jid ? 1 : -1);
