import type { RunRow, RunStatus, RunsAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { type Column, LongTable } from '../../parts/long-table.tsx';
import { Ago, Status } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { PageHeading } from '../../parts/page-heading.tsx';
import { Pager } from '../../parts/pager.tsx';
import { durationText, startOfJid, type Wording } from '../../parts/wording.ts';
import { useMay } from '../../rights.ts';
import { addressOf } from '../../state/route.ts';
import { useRunner } from '../../state/use-query.ts';

export const RUN_STATUSES: Readonly<Record<RunStatus, Wording>> = {
  running: ['Running', 'busy'],
  succeeded: ['Succeeded', 'good'],
  failed: ['Failed', 'bad'],
  interrupted: ['Interrupted', 'bad'],
};

export const nameOf = ({ fun }: RunRow): string => fun.replace(/^runner\./, '');

/** The end of an interrupted run is only when that was noticed. */
export const tookOf = ({ jid, finished_ms, status }: RunRow): string | false =>
  finished_ms !== null && status !== 'interrupted' && durationText(Math.max(0, finished_ms - startOfJid(jid)));

const COLUMNS: readonly Column<RunRow>[] = [
  {
    title: 'Function',
    cell: (run, tabIndex) => (
      <a href={addressOf('runs', run.jid)} tabIndex={tabIndex} title={run.arguments}>
        <span class="name">{nameOf(run)}</span> <span class="faint">{run.arguments}</span>
      </a>
    ),
  },
  { title: 'Status', width: '9rem', cell: ({ status }) => <Status of={RUN_STATUSES[status]} /> },
  { title: 'User', width: '15%', cell: ({ user }) => user },
  { title: 'Started', width: '7rem', cell: ({ jid }) => <Ago ms={startOfJid(jid)} /> },
  { title: 'Took', width: '7rem', cell: tookOf },
];

export function RunsPage({ query }: { query: URLSearchParams }): JSX.Element {
  const before = query.get('before') ?? undefined;
  const answer = useRunner<RunsAnswer>('overview.runs', { before }, { everyMs: 3000 });
  const may = useMay();
  const older = answer.data?.older;
  return (
    <>
      <PageHeading title="Orchestrations and runners">
        {may.isKnown && !may.runner('jobs.list_jobs') && (
          <span class="faint">
            Only your own. All others take the runner <code>jobs.list_jobs</code>.
          </span>
        )}
      </PageHeading>
      <Loaded query={answer}>
        {({ runs }) =>
          runs.length > 0 ? (
            <LongTable label="Runs" items={runs} columns={COLUMNS} keyOf={({ jid }) => jid} />
          ) : (
            <Empty title={older ? 'None among these runs' : 'No runs yet'}>
              The master keeps orchestrations, and runners that nobody waits for, as with <code>salt-run --async</code>.
            </Empty>
          )
        }
      </Loaded>
      <Pager label="More runs" before={before} older={older} />
    </>
  );
}
