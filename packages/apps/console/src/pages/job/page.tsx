import type { Counts, JobAnswer, ReturnRow, TargetStatus } from '@saltern/overview';
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { runner } from '../../api/calls.ts';
import { Choices } from '../../parts/choices.tsx';
import { useAction } from '../../parts/confirmation.tsx';
import { type Column, LongTable, widthOfNames } from '../../parts/long-table.tsx';
import { Ago, Meter, PreviewMark, Status, StatusOfJob } from '../../parts/marks.tsx';
import { Empty, Loaded, Problem } from '../../parts/notices.tsx';
import { type Fact, Facts, PageHeading } from '../../parts/page-heading.tsx';
import { Returned } from '../../parts/returned.tsx';
import { durationText, FAILURES_FIRST, isOver, TARGET_STATUSES, tallyText } from '../../parts/wording.ts';
import { addressOf, addressWith, amend, choiceOf } from '../../state/route.ts';
import { useDetails } from '../../state/use-details.ts';
import { type Query, useQuery } from '../../state/use-query.ts';
import { UndoStages } from '../run/job-links.tsx';
import { factsOfAttempts, useAttempts } from './attempts.tsx';
import { MinionGrid } from './grid.tsx';
import { Steering } from './steering.tsx';

type Job = JobAnswer & { readonly minions: readonly string[] };

/** A minion's start, a health check and a pause have no event. */
const WHILE_ACTIVE_MS = 1500;
const OTHERWISE_MS = 15_000;

function useJob(jid: string): Query<Job> {
  const names = useRef<readonly string[] | undefined>(undefined);
  async function load(signal: AbortSignal): Promise<Job> {
    const job = await runner<JobAnswer>('overview.job', { jid, names: !names.current }, { signal });
    names.current ??= job.minions ?? [];
    return { ...job, minions: names.current };
  }
  return useQuery(jid, load, {
    on: new RegExp(`^salt/(job|batch)/${jid.replace(/\D/g, '')}/`),
    everyMs: (job) => (job && !isOver(job.status) ? WHILE_ACTIVE_MS : OTHERWISE_MS),
  });
}

/** The places of a job's minions by their condition, failures first. */
function groupsOf(standings: readonly TargetStatus[]): Map<TargetStatus, number[]> {
  const groups = new Map(FAILURES_FIRST.map((standing): [TargetStatus, number[]] => [standing, []]));
  for (const [place, standing] of standings.entries()) groups.get(standing)?.push(place);
  return new Map([...groups].filter(([, places]) => places.length > 0));
}

const factsOf = (job: Job): Fact[] => [
  [
    'Target',
    <code key="target">{job.target_type === 'glob' ? job.target : `${job.target} (${job.target_type})`}</code>,
  ],
  ['Arguments', job.arguments && <code>{job.arguments}</code>],
  ['Options', job.options.length > 0 && <code>{job.options.join(' ')}</code>],
  ['User', job.user],
  ['Started', <Ago key="started" ms={job.started_ms} />],
  ['Took', job.finished_ms !== null && durationText(job.finished_ms - job.started_ms)],
  ['Job', <code key="jid">{job.jid}</code>],
];

function Returns({ job, places, current }: { job: Job; places: readonly number[]; current: number }): JSX.Element {
  const { jid, minions, standings } = job;
  const placeOf = useMemo(() => new Map(minions.map((id, place) => [id, place])), [minions]);
  const details = useDetails<ReturnRow>('overview.returns', { jid }, (id) => standings[placeOf.get(id) ?? -1]);
  const idAt = (place: number): string => minions[place] as string;
  const standingAt = (place: number): TargetStatus => standings[place] as TargetStatus;
  const columns: Column<number>[] = [
    {
      title: 'Minion',
      width: useMemo(() => widthOfNames(minions), [minions]),
      cell: (place, tabIndex) => (
        <a
          class="name"
          href={addressWith({ minion: idAt(place) })}
          tabIndex={tabIndex}
          title={idAt(place)}
          aria-current={place === current}
        >
          {idAt(place)}
        </a>
      ),
    },
    { title: 'Result', width: '9rem', cell: (place) => <Status of={TARGET_STATUSES[standingAt(place)]} /> },
    {
      title: 'Summary',
      cell(place) {
        const row = details.rows.get(idAt(place));
        const text = row?.line || (row?.tally && tallyText(row.tally));
        return (
          <span class="faint" title={text}>
            {text}
          </span>
        );
      },
    },
  ];
  return (
    <>
      <Problem fault={details.fault} />
      <div class="split">
        {places.length > 0 ? (
          <LongTable
            label="Returns, failures first"
            items={places}
            columns={columns}
            keyOf={idAt}
            current={idAt(current)}
            onShow={(shown) => details.want(shown.map(idAt))}
          />
        ) : (
          <Empty title="No minion is in this condition now" />
        )}
        <Returned
          key={current}
          jid={jid}
          minion={idAt(current)}
          standing={standingAt(current)}
          heading={<a href={addressOf('fleet', idAt(current))}>{idAt(current)}</a>}
        />
      </div>
    </>
  );
}

const WITHOUT_A_RETURN: readonly (TargetStatus | undefined)[] = [
  'waiting',
  'running',
  'skipped',
  'silent',
  'not_connected',
];

/** The worst off of the listed minions, until the panel has a return to read: from then on it stays with that one. */
function useUnchosen({ standings }: Job, places: readonly number[], only?: TargetStatus): number {
  const kept = useMemo<{ place?: number }>(() => ({}), [only]);
  const place = kept.place ?? places[0];
  if (place !== undefined && !WITHOUT_A_RETURN.includes(standings[place])) kept.place = place;
  return place ?? 0;
}

function JobView({ job, query, reload }: { job: Job; query: URLSearchParams; reload(): void }): JSX.Element {
  const { minions, standings } = job;
  const action = useAction({ isRepeatable: true });
  useLayoutEffect(action.forget, [job.status]);
  const attempts = useAttempts(job);
  const groups = useMemo(() => groupsOf(standings), [standings]);
  const counts: Counts = Object.fromEntries([...groups].map(([standing, { length }]) => [standing, length]));
  const only = choiceOf(query.get('show'), FAILURES_FIRST);
  const places = only ? (groups.get(only) ?? []) : [...groups.values()].flat();
  const named = minions.indexOf(query.get('minion') ?? '');
  const unchosen = useUnchosen(job, places, only);
  const current = named >= 0 ? named : unchosen;
  const conditions = FAILURES_FIRST.filter((standing) => groups.has(standing) || standing === only).map((value) => {
    const [label, tone] = TARGET_STATUSES[value];
    return { value, label, tone, count: counts[value] ?? 0 };
  });
  return (
    <>
      <PageHeading title={job.fun}>
        <PreviewMark job={job} />
        <span class="pill" role="status">
          <StatusOfJob status={job.status} counts={counts} />
        </span>
        {job.reason && <span class="faint">because {job.reason}</span>}
        <Steering
          job={job}
          holder={job.holding.includes(current) ? minions[current] : undefined}
          isRetried={attempts.later !== undefined}
          action={action}
          onChange={reload}
        />
      </PageHeading>
      <Problem fault={action.fault} />
      <Facts facts={[...factsOf(job), ...factsOfAttempts(attempts)]} />
      <UndoStages jid={job.jid} />
      <section class="card progress" aria-label="Progress">
        <Choices
          label="Which minions"
          parameter="show"
          current={only}
          clears={{ minion: undefined }}
          choices={[{ label: 'All', count: minions.length }, ...conditions]}
        />
        <Meter counts={counts} />
        {job.batched && (
          <MinionGrid
            minions={minions}
            standings={standings}
            order={job.order}
            current={current}
            only={only}
            onChoose={(place) => amend({ minion: minions[place] })}
          />
        )}
      </section>
      <Returns job={job} places={places} current={current} />
    </>
  );
}

export function JobPage({ jid, query }: { jid: string; query: URLSearchParams }): JSX.Element {
  const job = useJob(jid);
  return (
    <>
      {!job.data && <PageHeading title={`Job ${jid}`} />}
      <Loaded query={job}>{(data) => <JobView job={data} query={query} reload={job.reload} />}</Loaded>
    </>
  );
}
