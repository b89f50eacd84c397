import type { RunAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { Ago, Status } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { Facts, PageHeading } from '../../parts/page-heading.tsx';
import { Leaves } from '../../parts/returned.tsx';
import { durationText, OUTCOMES, startOfJid } from '../../parts/wording.ts';
import { addressOf } from '../../state/route.ts';
import { useRunner } from '../../state/use-query.ts';
import { JobLine } from '../run/job-links.tsx';
import { nameOf, RUN_STATUSES, tookOf } from './list.tsx';

const WHILE_RUNNING_MS = 1500;

/** While it runs, the master knows only of the steps that have sent a job. */
function Steps({ run: { steps = [], jobs, is_partial } }: { run: RunAnswer }): JSX.Element {
  const named = new Set(steps.map(({ jid }) => jid));
  return (
    <ol class="steps" aria-label="Steps">
      {steps.map(({ id, fun, outcome, comment, source, changes, duration_ms, jid }, place) => {
        const job = jobs.find((each) => each.jid === jid);
        return (
          <li key={place} class="card returned">
            <h2 class="job-line">
              <Status of={OUTCOMES[outcome]} /> {id} <code class="faint">{fun}</code>{' '}
              <span class="faint">{durationText(duration_ms)}</span>
            </h2>
            {comment && <pre>{comment}</pre>}
            {source && <pre class="faint">{source}</pre>}
            {changes.length > 0 && <Leaves leaves={changes} />}
            {job ? <JobLine job={job} /> : jid && <a href={addressOf('jobs', jid)}>Job {jid}</a>}
          </li>
        );
      })}
      {is_partial && <li class="faint">There are too many jobs to find all that it has sent.</li>}
      {jobs
        .filter(({ jid }) => !named.has(jid))
        .map((job) => (
          <li key={job.jid} class="card returned">
            <h2>{job.step ?? job.fun}</h2>
            <JobLine job={job} />
          </li>
        ))}
    </ol>
  );
}

export function RunnerJobPage({ jid }: { jid: string }): JSX.Element {
  const isAtWork = (run: RunAnswer): boolean =>
    run.status === 'running' || run.jobs.some(({ finished_ms }) => finished_ms === null);
  const answer = useRunner<RunAnswer>(
    'overview.run',
    { jid },
    { everyMs: (run) => (run && isAtWork(run) ? WHILE_RUNNING_MS : undefined) },
  );
  return (
    <>
      <PageHeading title={answer.data ? nameOf(answer.data) : `Run ${jid}`}>
        {answer.data && (
          <span class="pill" role="status">
            <Status of={RUN_STATUSES[answer.data.status]} />
          </span>
        )}
      </PageHeading>
      <Loaded query={answer}>
        {(run) => (
          <>
            <Facts
              facts={[
                ['Arguments', run.arguments && <code>{run.arguments}</code>],
                ['User', run.user],
                ['Started', <Ago key="started" ms={startOfJid(run.jid)} />],
                ['Took', tookOf(run)],
                ['Run', <code key="jid">{run.jid}</code>],
              ]}
            />
            <Steps run={run} />
            {run.leaves && (
              <section class="card returned" aria-label="Result">
                <Leaves leaves={run.leaves} />
              </section>
            )}
            {run.status === 'running' && (
              <Empty title="It is still running">
                A step shows as soon as it sends minions a job. All others show when the run has ended.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
