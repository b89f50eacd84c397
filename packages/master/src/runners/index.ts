import type { Call, LocalRequests } from '@saltern/client';
import { didYouMean, toValue, UserError } from '@saltern/data';
import { ArgumentError, bindArguments } from '@saltern/engine';
import { automationRunners } from './automation.ts';
import { batchRunners } from './batch.ts';
import { type RunnerContext, type RunnerDefinition, RunnerResult } from './define.ts';
import { fileserverRunners } from './fileserver.ts';
import { jobRunners } from './jobs.ts';
import { manageRunners } from './manage.ts';
import { minionDataRunners } from './minion-data.ts';
import { overviewRunners } from './overview.ts';
import { treeRunners } from './trees.ts';

export const RUNNERS: ReadonlyMap<string, RunnerDefinition> = new Map(
  Object.entries({
    ...batchRunners,
    ...jobRunners,
    ...manageRunners,
    ...minionDataRunners,
    ...treeRunners,
    ...fileserverRunners,
    ...automationRunners,
    ...overviewRunners,
  }),
);

export function requireRunner(name: string): RunnerDefinition {
  const runner = RUNNERS.get(name);
  if (!runner) throw new UserError(`'${name}' is not available.`, { hint: didYouMean(name, RUNNERS.keys()) });
  return runner;
}

export async function runRunner(
  { fun, args, kwargs }: Call,
  context: RunnerContext,
): Promise<LocalRequests['runner'][1]> {
  const runner = requireRunner(fun);
  try {
    const result = await runner.run(bindArguments(runner, args, kwargs), context);
    const { value, more } = result instanceof RunnerResult ? result : new RunnerResult(result, {});
    return { value: toValue(value), retcode: more.retcode ?? 0, outputter: more.outputter ?? runner.outputter };
  } catch (error) {
    if (!(error instanceof ArgumentError)) throw error;
    throw new UserError(`Passed invalid arguments to ${fun}: ${error.message}`, { hint: error.hint });
  }
}
