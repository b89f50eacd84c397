import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Child, ChildEndedError, serveParent } from '@saltern/channel';
import { type MasterConfig, restoreMasterConfig } from '@saltern/config';
import { type Mapping, UserError } from '@saltern/values';
import type { Minion } from './fleet.ts';
import { type Outcome, outcomeFor } from './outcome.ts';
import { type Comparison, openRevisions, type Prepared } from './revisions.ts';

/** For fewer, a process costs more to start and to warm up than it saves. */
const FEWEST_MINIONS_A_PROCESS = 100;
const MOST_PROCESSES = 8;
const MINIONS_A_CALL = 10;

/** What may hold `undefined` travels as JSON, since the channel makes null of that. */
interface WorkerCalls {
  start(config: Mapping, prepared: string): void;
  compare(minions: string, grains: Mapping[]): Promise<string>;
}

export function serve(): Promise<never> {
  let comparison: Comparison;
  return serveParent<WorkerCalls>({
    start(config, prepared) {
      comparison = openRevisions(restoreMasterConfig(config), JSON.parse(prepared));
    },
    async compare(minions, grains) {
      const outcomes: Outcome[] = [];
      for (const [index, minion] of (JSON.parse(minions) as Minion[]).entries())
        outcomes.push(await outcomeFor({ ...minion, grains: grains[index] as Mapping }, comparison));
      return JSON.stringify(outcomes);
    },
  });
}

/** By minion. This process and its workers each take the next ones when they are free. */
export async function outcomesOf(
  minions: readonly Minion[],
  config: MasterConfig,
  prepared: Prepared,
  workerCommand: readonly string[] | undefined,
): Promise<Map<string, Outcome>> {
  const [waiting, outcomes] = [[...minions], new Map<string, Outcome>()];

  async function workHere(): Promise<void> {
    const comparison = openRevisions(config, prepared);
    try {
      for (let minion = waiting.pop(); minion; minion = waiting.pop()) {
        outcomes.set(minion.id, await outcomeFor(minion, comparison));
        // The workers' answers, and whatever else a program that uses the library has to attend to.
        await setImmediate();
      }
    } finally {
      for (const revision of [comparison.before, comparison.after]) await revision.close();
    }
  }

  async function workIn(child: Child<WorkerCalls>): Promise<void> {
    try {
      await child.call('start', [config.given, JSON.stringify(prepared)]);
      while (waiting.length > 0) {
        const some = waiting.splice(-MINIONS_A_CALL);
        const found = JSON.parse(await child.call('compare', [JSON.stringify(some), some.map(({ grains }) => grains)]));
        for (const [index, { id }] of some.entries()) outcomes.set(id, found[index]);
      }
    } catch (cause) {
      throw cause instanceof ChildEndedError ? new UserError(`A worker process ${cause.message}`, { cause }) : cause;
    } finally {
      await child.kill();
    }
  }

  const processes = Math.min(availableParallelism(), MOST_PROCESSES, minions.length / FEWEST_MINIONS_A_PROCESS);
  const workers = workerCommand ? Array.from({ length: processes - 1 }, () => workIn(new Child(workerCommand))) : [];
  // After a failure the others stop too, and are awaited, since their folder is about to go.
  const ends = await Promise.allSettled([workHere(), ...workers].map((work) => work.finally(() => waiting.splice(0))));
  for (const end of ends) if (end.status === 'rejected') throw end.reason;
  return outcomes;
}
