import type { HistoryAnswer, HistoryRow } from '@saltern/overview';
import type { JSX } from 'preact';
import { type Column, LongTable } from '../../parts/long-table.tsx';
import { Ago, PreviewMark, Status } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { Pager } from '../../parts/pager.tsx';
import { TARGET_STATUSES, tallyText } from '../../parts/wording.ts';
import { addressOf, addressWith } from '../../state/route.ts';
import { type Refresh, useRunner } from '../../state/use-query.ts';

const summaryOf = ({ previewed, tally, line }: HistoryRow): string =>
  [previewed && 'Preview', tally && tallyText(tally), line].filter(Boolean).join(' · ');

const columnsFor = (minion: string): Column<HistoryRow>[] => [
  {
    title: 'Function',
    leastWidth: '14rem',
    cell: (job, tabIndex) => (
      <a href={addressOf('jobs', job.jid, { minion })} tabIndex={tabIndex} title={`${job.fun} ${job.arguments}`}>
        <span class="name">{job.fun}</span> <PreviewMark job={job} /> <span class="faint">{job.arguments}</span>
      </a>
    ),
  },
  { title: 'Status', width: '9.5rem', cell: ({ standing }) => <Status of={TARGET_STATUSES[standing]} /> },
  { title: 'Return', leastWidth: '16rem', cell: (job) => <span title={summaryOf(job)}>{summaryOf(job)}</span> },
  { title: 'User', width: '9rem', cell: ({ user }) => <span title={user}>{user}</span> },
  { title: 'Started', width: '7rem', cell: ({ started_ms }) => <Ago ms={started_ms} /> },
  {
    title: 'States',
    width: '5.5rem',
    cell: ({ jid, tally }, tabIndex) =>
      tally && (
        <a href={addressWith({ show: 'slowest', job: jid, before: undefined })} tabIndex={tabIndex}>
          Slowest
        </a>
      ),
  },
];

interface Props {
  readonly id: string;
  readonly query: URLSearchParams;
  readonly refresh: Refresh<HistoryAnswer>;
}

export function History({ id, query, refresh }: Props): JSX.Element {
  const before = query.get('before') ?? undefined;
  const history = useRunner<HistoryAnswer>('overview.history', { minion: id, before }, refresh);
  const older = history.data?.older;
  return (
    <>
      <Loaded query={history}>
        {({ jobs }) =>
          jobs.length > 0 ? (
            <LongTable label="History" items={jobs} columns={columnsFor(id)} keyOf={({ jid }) => jid} />
          ) : (
            <Empty title={older ? 'None among these jobs' : 'No job of this minion in the store'}>
              The master keeps a job for <code>keep_jobs_seconds</code> after its end.
            </Empty>
          )
        }
      </Loaded>
      <Pager label="More jobs" before={before} older={older} />
    </>
  );
}
