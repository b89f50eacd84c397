import { arg } from '@saltern/arguments';
import type { JobReturn } from '@saltern/bus';
import { whyNotUndone } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { timeOfJid } from '@saltern/jobs';
import type { TargetRow } from '@saltern/store';
import { matchesGlob } from '@saltern/text';
import { equals, isMapping, type LooseRecord, type Mapping, mapping, type Value } from '@saltern/values';
import type * as z from 'zod';
import { exchanged } from '../fleet/index/narrowing.ts';
import { asBuffer } from '../fleet/kept-pillar.ts';
import { type Job, jobOfRow, resultOfRow, shownCall, targetOfRow } from '../jobs/records.ts';
import type { Parts } from '../parts.ts';
import type { Target } from '../rollout/target.ts';
import { PackedValue } from '../runs/gathering.ts';
import { resultOfRun, runOfRow, type StoredRun } from '../runs/records.ts';
import { giveWay } from '../turns.ts';
import type { RunnerContext } from './define.ts';

// Jobs and stored runs, which Salt lists together.

export function summaryOf({ jid, request }: Job): LooseRecord {
  const { fun, arg: args } = shownCall(request);
  const { target, targetType, user, metadata } = request;
  return {
    Function: fun,
    Arguments: args,
    Target: target,
    'Target-type': targetType,
    User: user,
    Metadata: metadata,
    StartTime: timeOfJid(jid),
  };
}

/** What a rollout's record says of its undo and its drains, if anything. */
export function undoAndDrainOf(targets: readonly Target[]): LooseRecord {
  const undo = targets.flatMap(({ minion, undo: stage, undoJid: jid }) =>
    stage ? [[minion, mapping({ stage, jid, not_undone: whyNotUndone(stage) })] as const] : [],
  );
  const drained = targets.filter(({ isDrained }) => isDrained).map(({ minion }) => minion);
  return { undo: undo.length > 0 ? new Map(undo) : undefined, drained: drained.length > 0 ? drained : undefined };
}

export function summaryOfRun({ jid, fun, fun_args, id, user }: StoredRun): LooseRecord {
  return {
    Function: fun,
    Arguments: fun_args,
    Target: id,
    'Target-type': 'list',
    User: user,
    StartTime: timeOfJid(jid),
  };
}

export const filters = {
  search_metadata: arg.mapping.optional().describe('Only jobs whose metadata has one of these entries.'),
  search_function: arg.list(arg.text).optional().describe('Only jobs whose function fits one of these patterns.'),
  search_target: arg.list(arg.text).optional().describe('Only jobs whose target fits one of these patterns.'),
};

function fits(patterns: string[] | undefined, texts: readonly string[]): boolean {
  return (
    !patterns ||
    patterns
      .flatMap((list) => list.split(','))
      .some((pattern) => texts.some((text) => matchesGlob(pattern.trim(), text)))
  );
}

interface Listed {
  readonly jid: string;
  readonly funs: readonly string[];
  readonly targets: readonly string[];
  readonly metadata?: Value;
  summary(): LooseRecord;
}

function listedJob(job: Job): Listed {
  const { calls, target, metadata } = job.request;
  const funs = calls.map(({ fun }) => fun);
  return { jid: job.jid, funs, targets: [target].flat(), metadata, summary: () => summaryOf(job) };
}

const listedRun = (run: StoredRun): Listed => ({
  jid: run.jid,
  funs: [run.fun],
  targets: [run.id],
  summary: () => summaryOfRun(run),
});

async function* newestFirst({ records, store }: Parts<'records' | 'store'>): AsyncGenerator<Listed> {
  const runs = store.runs.all();
  let run = await runs.next();
  for await (const job of records.all()) {
    for (; !run.done && run.value.jid > job.jid; run = await runs.next()) yield listedRun(runOfRow(run.value));
    yield listedJob(jobOfRow(job));
  }
  for (; !run.done; run = await runs.next()) yield listedRun(runOfRow(run.value));
}

export async function* matchingJobs(
  wanted: z.output<z.ZodObject<typeof filters>>,
  parts: Parts<'cluster' | 'records' | 'store'>,
): AsyncGenerator<Listed> {
  for await (const listed of newestFirst(parts)) {
    await giveWay();
    const { funs, targets, metadata } = listed;
    const hasEntry = ([key, value]: [Value, Value]): boolean =>
      isMapping(metadata) && metadata.has(key) && equals(metadata.get(key) ?? null, value);
    if (wanted.search_metadata && ![...wanted.search_metadata].some(hasEntry)) continue;
    if (fits(wanted.search_function, funs) && fits(wanted.search_target, targets)) yield listed;
  }
}

/** A stored run as if the master were its one minion. As in Salt, its return is the data of its `ret` event. */
export async function findRun(
  jid: string,
  parts: Parts<'cluster' | 'records' | 'store'>,
): Promise<{ run: StoredRun; returned?: { return: Mapping; retcode: number; success: boolean } } | undefined> {
  const row = await parts.store.runs.find(jid);
  if (!row) return undefined;
  const [run, result] = [runOfRow(row), resultOfRun(row, parts)];
  if (!result) return { run };
  const { retcode, value } = result;
  const success = retcode === 0;
  return { run, returned: { return: mapping({ ...run, id: undefined, return: value, success }), retcode, success } };
}

/** As `resultOfRow`, with the value left packed. */
export function packedResultOfRow(row: TargetRow): (Omit<JobReturn, 'value'> & { value: Buffer }) | undefined {
  const stored = row.result && exchanged(asBuffer(row.result), 'value');
  const result = resultOfRow({ ...row, result: stored?.mapping ?? null });
  return result && { ...result, value: stored?.old ?? pack(result.value) };
}

async function detailsOfJob(job: Job, { records, gather }: RunnerContext<'records'>): Promise<LooseRecord> {
  const targets: Target[] = [];
  async function* returns(): AsyncGenerator<[string, PackedValue]> {
    for await (const row of records.resultsOf(job.jid)) {
      const result = packedResultOfRow(row);
      targets.push(targetOfRow(row));
      if (!result) continue;
      const { value, retcode, outputter } = result;
      const around = pack({ return: null, retcode, success: retcode === 0, out: outputter });
      yield [row.minion, new PackedValue(exchanged(around, 'return', value).mapping)];
    }
  }
  const results = await gather(returns());
  const { undo, drained } = undoAndDrainOf(targets);
  const minions = targets.map(({ minion }) => minion);
  return { jid: job.jid, ...summaryOf(job), Minions: minions, Result: results, Undo: undo, Drained: drained };
}

export async function detailsOf(
  jid: string,
  parts: RunnerContext<'cluster' | 'records' | 'store'>,
): Promise<LooseRecord> {
  const row = await parts.records.find(jid);
  if (row) return detailsOfJob(jobOfRow(row), parts);
  const found = await findRun(jid, parts);
  if (!found)
    return { jid, Error: 'Cannot contact returner or no job with this jid', StartTime: timeOfJid(jid), Result: {} };
  const { run, returned } = found;
  return { jid, ...summaryOfRun(run), Minions: [run.id], Result: new Map(returned && [[run.id, mapping(returned)]]) };
}
