import type { JobRequest } from '@saltern/client';
import { isStateRun, jidAt } from '@saltern/jobs';
import type { RunAnswer, RunRow, RunStatus, RunsAnswer } from '@saltern/overview';
import type { RunRow as StoredRow } from '@saltern/store';
import { isMapping, isTruthy, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import { clipped, TextBudget } from '../overview/leaves.ts';
import { returnOf } from '../overview/returns.ts';
import type { Parts } from '../parts.ts';
import { resultOfRun, runOfRow, type StoredRun } from '../runs/records.ts';
import { giveWay } from '../turns.ts';
import { orchestrationOf } from './job-actions.ts';
import { jobsBetween } from './later-jobs.ts';
import { type Asker, passes } from './rights.ts';

type Context = Asker & Parts<'cluster' | 'jobs' | 'records' | 'store'>;

const RUNS_A_PAGE = 50;
const MOST_RUNS_READ = 2000;
const LONGEST_TEXT = 500;
/** For the clocks of a cluster's masters. */
const SLACK_MS = 5000;

/** A run's arguments and result may hold pillar. So others' runs take the right to a `jobs` runner that shows them. */
async function visibilityOf(
  context: Context,
  funs: readonly string[],
  jid?: string,
): Promise<(run: StoredRun) => boolean> {
  const { requester } = context;
  const mayCall = (fun: string): Promise<boolean> =>
    passes(() => requester.assertMayCall('runner', { fun, args: [], kwargs: mapping({ jid }) }));
  if ((await Promise.all(funs.map(mayCall))).includes(true)) return () => true;
  return ({ user, fun }) => {
    const [kind, ...name] = fun.split('.');
    const isAllowed = requester.rights?.mayCallNamed(kind === 'wheel' ? kind : 'runner', name.join('.'), {
      freely: false,
    });
    return user === requester.user && isAllowed === true;
  };
}

function rowOf(row: StoredRow, retcode: number | undefined): RunRow {
  const { jid, fun, fun_args, user } = runOfRow(row);
  const words = fun_args.flatMap((item) =>
    isMapping(item) ? Array.from(item, ([name, value]) => `${str(name)}=${str(value)}`) : str(item),
  );
  const ending: RunStatus = row.result === null ? 'interrupted' : retcode === 0 ? 'succeeded' : 'failed';
  const status = retcode === undefined ? 'running' : ending;
  return { jid, fun, arguments: clipped(words.join(' '), LONGEST_TEXT), user, finished_ms: row.finished_ms, status };
}

/** Only the whole result says how a run ended, so each is read once. */
const ended = new Map<string, RunRow>();

async function listedRun(jid: string, context: Context): Promise<RunRow | undefined> {
  const row = ended.has(jid) ? undefined : await context.store.runs.find(jid);
  if (!row) return ended.get(jid);
  const run = rowOf(row, resultOfRun(row, context)?.retcode);
  if (ended.size >= MOST_RUNS_READ) ended.clear();
  if (row.result !== null) ended.set(jid, run);
  return run;
}

export async function runsOf(before: string | undefined, context: Context): Promise<RunsAnswer> {
  const isVisible = await visibilityOf(context, ['jobs.list_jobs']);
  const runs: RunRow[] = [];
  let [read, older] = [0, ''];
  for await (const heading of context.store.runs.all(before)) {
    if (runs.length === RUNS_A_PAGE || read++ === MOST_RUNS_READ) return { runs, older };
    older = heading.jid;
    await giveWay();
    const run = isVisible(runOfRow(heading)) && (await listedRun(heading.jid, context));
    if (run) runs.push(run);
  }
  return { runs };
}

/** Each step is shown by itself, since a whole run would be put in the order of its outcomes. */
function stepsOf(run: Mapping): RunAnswer['steps'] {
  const numberOf = (fields: Value): number => Number((fields as Mapping).get('__run_num__'));
  const entries = [...run].sort(([, a], [, b]) => numberOf(a) - numberOf(b));
  const budget = new TextBudget();
  return entries.flatMap(([tag, given]) => {
    const fields = given as Mapping;
    const jid = fields.get('__jid__');
    // The minions' returns are on the job's page.
    const isJob = typeof jid === 'string' && /_\|-(state|function)$/.test(str(tag));
    const changes = fields.get('changes') ?? null;
    const brief = new Map(fields).set('changes', isTruthy(changes));
    const [state] = returnOf({ value: new Map([[tag, brief]]), retcode: 0 }).states ?? [];
    const shown = isJob || !isTruthy(changes) ? [] : budget.leaves(changes);
    return state ? { ...state, comment: budget.text(state.comment), changes: shown, jid: isJob ? jid : undefined } : [];
  });
}

function resultOf({ id }: StoredRun, value: Value): Pick<RunAnswer, 'steps' | 'leaves'> {
  const byMaster = isMapping(value) ? (value.get('data') ?? value) : null;
  const own = (isMapping(byMaster) && byMaster.get(id)) || null;
  const steps = isStateRun(own) ? stepsOf(own) : undefined;
  return steps?.length ? { steps } : { leaves: new TextBudget().leaves(own ?? value) };
}

export async function runOf(jid: string, context: Context): Promise<RunAnswer> {
  const row = await context.store.runs.find(jid);
  const run = row && runOfRow(row);
  const isVisible = await visibilityOf(context, ['jobs.lookup_jid', 'jobs.list_job'], jid);
  if (!run || !isVisible(run)) {
    throw new UserError(`There is no run ${jid} in the store that you may see`, {
      hint: "Another user's run takes the right to the runner jobs.lookup_jid.",
    });
  }
  const result = resultOfRun(row, context);
  const end = row.finished_ms === null ? undefined : jidAt(row.finished_ms + SLACK_MS);
  // Anybody can give a job any metadata.
  const isSent = (job: JobRequest): boolean => orchestrationOf(job) === jid && job.user === run.user && !job.retryOf;
  return {
    ...rowOf(row, result?.retcode),
    ...(result && resultOf(run, result.value)),
    ...(await jobsBetween(jid, end, isSent, context)),
  };
}
