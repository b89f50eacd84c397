import { optionsWithoutEffectOnMaster, Scheduler, type Turn } from '@saltern/schedule';
import { describeError } from '@saltern/values';
import { trusted } from '../access/requester.ts';
import type { Parts } from '../parts.ts';

export type ScheduleParts = Parts<'cluster' | 'log' | 'settings' | 'startRun'>;

/** Masters start at different times, so an interval's turns are named by the span of the epoch that they fall in. */
const slotOf = ({ job: { everyMs }, dueMs, cause }: Turn): number =>
  everyMs && cause === 'timing' ? dueMs - (dueMs % everyMs) : dueMs;

/** Calls the runners of the master's `schedule`, each turn on one master of a cluster. Gives how to stop. */
export function followSchedule(parts: ScheduleParts): () => void {
  const { settings, log, cluster } = parts;
  const requester = trusted('Scheduler');
  const running = new Map<string, number>();
  const runningOf = (name: string): number => running.get(name) ?? 0;
  let isStopped = false;

  async function take(turn: Turn): Promise<void> {
    const { name, call } = turn.job;
    running.set(name, runningOf(name) + 1);
    try {
      const isOurs = turn.cause === 'start' || (await cluster.once(`schedule/${turn.cause}/${name}`, slotOf(turn)));
      if (!isOurs || isStopped) return;
      const { jid, finished } = await parts.startRun({ kind: 'runner', call, requester, isAsync: true });
      const { success } = await finished;
      if (!success) log.child({ jid }).warn(`The scheduled job '${name}' failed; see job ${jid}`);
    } catch (error) {
      log.error(`The scheduled job '${name}' was not run: ${describeError(error)}`);
    } finally {
      running.set(name, runningOf(name) - 1);
    }
  }

  const scheduler = new Scheduler({ log, runningOf, onTurn: (turn) => void (turn.skipped ?? take(turn)) });
  for (const job of scheduler.follow(settings.schedule))
    for (const message of optionsWithoutEffectOnMaster(job)) log.warn(`The scheduled job '${job.name}': ${message}`);
  return () => {
    isStopped = true;
    scheduler.stop();
  };
}
