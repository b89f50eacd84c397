import type { Counts, JobRow, JobsAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { runner } from '../api/calls.ts';
import { Choices } from '../parts/choices.tsx';
import { type Column, LongTable } from '../parts/long-table.tsx';
import { Ago, Meter, PreviewMark, StatusOfJob } from '../parts/marks.tsx';
import { Empty, Loaded } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { Pager } from '../parts/pager.tsx';
import { durationText, FAILURES_FIRST, numeral, TARGET_STATUSES } from '../parts/wording.ts';
import { addressOf, addressWith, choiceOf, go } from '../state/route.ts';
import { useDraft } from '../state/use-draft.ts';
import { type Query, useQuery, useRunner } from '../state/use-query.ts';

const JOBS_A_PAGE = 100;
const REFRESH = { on: /^salt\/(job|batch)\//, everyMs: 5000 };

const countsText = (counts: Counts): string =>
  FAILURES_FIRST.filter((standing) => counts[standing])
    .map((standing) => `${numeral(counts[standing] ?? 0)} ${TARGET_STATUSES[standing][0].toLowerCase()}`)
    .join(', ');

const COLUMNS: readonly Column<JobRow>[] = [
  {
    title: 'Function',
    leastWidth: '18rem',
    cell: (job, tabIndex) => (
      <a
        href={addressOf(job.batched ? 'rollouts' : 'jobs', job.jid)}
        tabIndex={tabIndex}
        title={`${job.jid}: ${job.fun} ${job.arguments}`}
      >
        <span class="name">{job.fun}</span> <PreviewMark job={job} /> <span class="faint">{job.arguments}</span>
      </a>
    ),
  },
  {
    title: 'Target',
    width: '15%',
    cell: ({ target, target_type }) => <code title={`${target_type}: ${target}`}>{target}</code>,
  },
  { title: 'Status', width: '9rem', cell: ({ status, counts }) => <StatusOfJob status={status} counts={counts} /> },
  {
    title: 'Minions',
    width: '22%',
    leastWidth: '14rem',
    cell: ({ counts }) => (
      <span title={countsText(counts)}>
        <Meter counts={counts} /> {countsText(counts)}
      </span>
    ),
  },
  { title: 'User', width: '7rem', cell: ({ user }) => user },
  { title: 'Started', width: '7rem', cell: ({ started_ms }) => <Ago ms={started_ms} /> },
  {
    title: 'Took',
    width: '7rem',
    cell: (job) => job.finished_ms !== null && durationText(job.finished_ms - job.started_ms),
  },
];

function Listed(props: { label: string; jobs: Query<JobsAnswer>; before?: string; empty: JSX.Element }): JSX.Element {
  const { label, jobs, before, empty } = props;
  const older = jobs.data?.older;
  return (
    <>
      <Loaded query={jobs}>
        {(data) => {
          if (data.jobs.length === 0)
            return older ? <Empty title="None among these jobs">Older ones may fit.</Empty> : empty;
          return <LongTable label={label} items={data.jobs} columns={COLUMNS} keyOf={({ jid }) => jid} />;
        }}
      </Loaded>
      <Pager label="More jobs" before={before} older={older} />
    </>
  );
}

export function JobsPage({ query }: { query: URLSearchParams }): JSX.Element {
  const only = choiceOf(query.get('show'), ['failed']);
  const [search, before] = [query.get('find') ?? undefined, query.get('before') ?? undefined];
  const filter = { count: JOBS_A_PAGE, only, before, search };
  const jobs = useRunner<JobsAnswer>('overview.jobs', filter, REFRESH);
  const draft = useDraft(search ?? '');
  function onFilter(event: SubmitEvent): void {
    event.preventDefault();
    go(addressWith({ find: draft.value.trim(), before: undefined }));
  }
  const empty = (
    <Empty title={only || search ? 'No job matches' : 'No jobs yet'}>
      The master keeps a job for <code>keep_jobs_seconds</code> after its end.
    </Empty>
  );
  return (
    <>
      <PageHeading title="Jobs" />
      <form class="toolbar" aria-label="Filter" onSubmit={onFilter}>
        <Choices
          label="Which jobs"
          parameter="show"
          current={only}
          clears={{ before: undefined }}
          choices={[{ label: 'All' }, { value: 'failed', label: 'With failures', tone: 'bad' }]}
        />
        <label class="field">
          Find
          <input {...draft} placeholder="function, target, user or job id" spellcheck={false} autocomplete="off" />
        </label>
        <button type="submit">Show</button>
      </form>
      <Listed label="Jobs" jobs={jobs} before={before} empty={empty} />
    </>
  );
}

/** Those under way come first, however long ago they began. */
async function rolloutsOf(before: string | undefined, signal: AbortSignal): Promise<JobsAnswer> {
  const [stored, active] = await Promise.all([
    runner<JobsAnswer>('overview.jobs', { count: JOBS_A_PAGE, only: 'rollouts', before }, { signal }),
    before ? { jobs: [] } : runner<JobsAnswer>('overview.rollouts', {}, { signal }),
  ]);
  const listed = new Set(active.jobs.map(({ jid }) => jid));
  return { ...stored, jobs: [...active.jobs, ...stored.jobs.filter(({ jid }) => !listed.has(jid))] };
}

export function RolloutsPage({ query }: { query: URLSearchParams }): JSX.Element {
  const before = query.get('before') ?? undefined;
  const jobs = useQuery(before ?? '', (signal) => rolloutsOf(before, signal), { ...REFRESH, on: /^salt\/batch\// });
  const empty = (
    <Empty title="No rollouts yet">
      A job in batches shows here as it runs: <code>salt -b 10% 'web*' state.apply</code>
    </Empty>
  );
  return (
    <>
      <PageHeading title="Rollouts" />
      <Listed label="Rollouts" jobs={jobs} before={before} empty={empty} />
    </>
  );
}
