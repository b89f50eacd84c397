import { CompileError, type Context, type RunOutcome, type StateGraph, type Witness } from '@saltern/engine';
import { hasPlanExpired, NEW_PLAN } from '@saltern/jobs';
import type { Loose, Mapping } from '@saltern/values';
import { differences, forecastOf } from './forecast.ts';
import { openGuard } from './guard.ts';
import { dropPrints, keepPrints, readPrints } from './records.ts';
import { tryOut } from './trial.ts';

/** One compilation, under one hold of the run lock. */
export interface Compiled {
  readonly context: Context;
  readonly graph: StateGraph;
  readonly isPreview: boolean;
  preview(context: Context, witness: Witness): Promise<RunOutcome>;
  run(around: (witness: Witness | undefined) => Witness): Promise<Mapping>;
  failStates(): void;
}

const refusal = (message: string): CompileError => new CompileError([message]);

async function makePlan({ context, graph, preview, failStates }: Compiled): Promise<Loose> {
  const { states, unforeseen, failures, prints } = await forecastOf(await tryOut(context, preview), graph, context);
  if (failures.length > 0) {
    failStates();
    return failures.map(({ label, comment }) => `${label}: ${comment}`);
  }
  if (states.length > 0) await keepPrints(context, prints);
  return { id: context.job.jid, states, unforeseen };
}

async function applyPlan(
  id: string,
  { context, graph, isPreview, preview, run, failStates }: Compiled,
): Promise<Loose> {
  if (isPreview) throw refusal(`The plan ${id} was not applied: \`test\` makes this minion's runs previews`);
  if (hasPlanExpired(id, context.job.jid)) throw refusal(`The plan ${id} has expired`);
  const shown = await readPrints(context, id);
  if (!shown) throw refusal(`The plan is stale: this minion has no record of ${id}, or has applied it already`);
  const trial = await tryOut(context, preview);
  const { failures, prints } = await forecastOf(trial, graph, context);
  const differing = new Set([...failures.map(({ label }) => label), ...differences(shown, prints)]);
  if (differing.size > 0)
    throw refusal(`The plan is stale, and nothing was changed. These states differ: ${[...differing].join(', ')}`);
  dropPrints(context, id);
  const guard = await openGuard(context, trial.seen);
  return run(guard.around).finally(() => guard.end() && failStates());
}

/** The minion's part of a stored plan. */
export const runStoredPlan = (id: string, compiled: Compiled): Promise<Loose> =>
  id === NEW_PLAN ? makePlan(compiled) : applyPlan(id, compiled);
