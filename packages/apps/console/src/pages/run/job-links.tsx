import type { JobRow, UndoAnswer, UndoStage } from '@saltern/overview';
import type { JSX } from 'preact';
import { Ago, Meter, Status, StatusOfJob } from '../../parts/marks.tsx';
import { Problem } from '../../parts/notices.tsx';
import { numeral, type Wording } from '../../parts/wording.ts';
import type { JobRights } from '../../rights.ts';
import { addressOf } from '../../state/route.ts';
import { useRunner } from '../../state/use-query.ts';

/** In the order in which they are listed. */
const STAGES: Readonly<Record<UndoStage, Wording>> = {
  failed: ['The undo failed, and may have done a part', 'bad'],
  refused: ['Refused, as something has changed since', 'bad'],
  not_drained: ['Not undone, as the drain failed', 'bad'],
  away: ['Not undone, as not connected', 'doubt'],
  silent: ['Not undone, and may still run the job', 'doubt'],
  unheard: ['Silent since the undo began', 'doubt'],
  withheld: ['Unknown, as the store was restored', 'doubt'],
  under_way: ['Being undone', 'busy'],
  due: ['To be undone', 'idle'],
  undone: ['Undone', 'good'],
  needless: ['Nothing to undo', 'good'],
};

export function JobLinks({ jid, rights, isOver }: { jid: string; rights: JobRights; isOver: boolean }): JSX.Element {
  const link = (label: string, address: string): JSX.Element => (
    <a class="button" href={address}>
      {label}
    </a>
  );
  return (
    <>
      {rights.plan && link('Its plan', addressOf('plans', rights.plan))}
      {rights.orchestration && link('Its orchestration', addressOf('runs', rights.orchestration))}
      {isOver && rights.may('undo') && link('Undo', addressOf('run', jid, { undo: '1' }))}
      {rights.may('again') && link('Run again', addressOf('run', jid))}
    </>
  );
}

/** Another job in one line. */
export function JobLine({ job }: { job: JobRow }): JSX.Element {
  return (
    <p class="job-line">
      <StatusOfJob status={job.status} counts={job.counts} /> <Meter counts={job.counts} />{' '}
      <a href={addressOf(job.batched ? 'rollouts' : 'jobs', job.jid)}>
        {job.fun} {job.arguments}
      </a>{' '}
      <span class="faint">
        on <code>{job.target}</code>, by {job.user}, <Ago ms={job.started_ms} />
      </span>
    </p>
  );
}

/** Nothing, unless the job has been undone, by itself or by hand. */
export function UndoStages({ jid }: { jid: string }): JSX.Element | null {
  const isAtWork = (undo?: UndoAnswer): boolean =>
    undo?.stages.some(({ stage }) => stage === 'due' || stage === 'under_way') ||
    undo?.jobs.some(({ finished_ms }) => finished_ms === null) ||
    false;
  const { data, fault } = useRunner<UndoAnswer>(
    'overview.undo',
    { jid },
    {
      on: /^salt\/(job\/\d+\/new|batch\/\d+\/(done|undone|not_undone))/,
      everyMs: (undo) => (isAtWork(undo) ? 1500 : 15_000),
    },
  );
  if (!data || data.stages.length + data.jobs.length === 0) return null;
  const order = Object.keys(STAGES);
  const stages = data.stages.toSorted((a, b) => order.indexOf(a.stage) - order.indexOf(b.stage));
  return (
    <section class="card undo" aria-label="Undo">
      <h2>Undo</h2>
      <Problem fault={fault} />
      {stages.map(({ stage, count, first }) => (
        <p key={stage} class="job-line">
          <Status of={STAGES[stage]} />{' '}
          {first.map(({ minion, jid: undoJid }) =>
            undoJid ? (
              <a key={minion} href={addressOf('jobs', undoJid, { minion })}>
                {minion}
              </a>
            ) : (
              <span key={minion}>{minion}</span>
            ),
          )}
          {count > first.length && <span>and {numeral(count - first.length)} more</span>}
        </p>
      ))}
      {data.jobs.map((job) => (
        <JobLine key={job.jid} job={job} />
      ))}
      {data.is_partial && <p class="faint">Only the newest jobs were searched for an undo by hand.</p>}
    </section>
  );
}
