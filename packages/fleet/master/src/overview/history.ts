import type { DayRow, HistoryAnswer, HistoryRow, WeekAnswer } from '@saltern/overview';
import { countedDays } from '@saltern/store';
import type { Parts } from '../parts.ts';
import { giveWay } from '../turns.ts';
import { headingOfJob, returnRowsOf, targetStatusOf, type Viewer } from './jobs.ts';

const JOBS_A_PAGE = 30;
/** One call searches no more stretches of the fleet's jobs, however few are this minion's. */
const MOST_STRETCHES = 100;

export async function weekOf({ store }: Parts<'store'>): Promise<WeekAnswer> {
  const days: DayRow[] = [];
  for (const day of countedDays()) {
    await giveWay();
    days.push(await store.activity.countsOn(day));
  }
  return { days };
}

/** A minion's jobs, newest first. */
export async function historyOf(
  minion: string,
  before: string | undefined,
  parts: Parts<'store'> & Viewer,
): Promise<HistoryAnswer> {
  const jobs: HistoryRow[] = [];
  let from = before ?? '~';
  for (let stretches = 0; stretches < MOST_STRETCHES; stretches++) {
    await giveWay();
    const { targets, older } = await parts.store.activity.targetsBefore(minion, from);
    for (const target of targets) {
      if (jobs.length === JOBS_A_PAGE) return { jobs, older: jobs.at(-1)?.jid };
      const row = await parts.records.find(target.jid);
      if (!row) continue;
      const [{ tally, line = '' } = {}] = await returnRowsOf(row.jid, [minion], parts);
      jobs.push({
        ...headingOfJob(row, parts),
        standing: targetStatusOf(target),
        previewed: target.previewed === 1,
        tally,
        line,
      });
    }
    if (older === undefined) return { jobs };
    from = older;
  }
  return { jobs, older: from };
}
