import type { JobsAnswer, PlanAnswer, PlanChangesAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { runner } from '../../api/calls.ts';
import { Confirmation } from '../../parts/confirmation.tsx';
import { Ago, Status } from '../../parts/marks.tsx';
import { Loaded } from '../../parts/notices.tsx';
import { Facts, PageHeading } from '../../parts/page-heading.tsx';
import { counted, isOver, numeral, startOfJid } from '../../parts/wording.ts';
import { useJobRights } from '../../rights.ts';
import { go } from '../../state/route.ts';
import { useRunner } from '../../state/use-query.ts';
import { RolloutFields, useValues } from '../run/fields.tsx';
import { JobLine, JobLinks, UndoStages } from '../run/job-links.tsx';
import { addressOfJob, START_MS } from '../run/start.tsx';
import { Changes } from './changes.tsx';
import { standingOf, subjectOf } from './list.tsx';

function Applied({ jid }: { jid: string }): JSX.Element {
  const refresh = { on: new RegExp(`^salt/(job|batch)/${jid}/`), everyMs: 5000 };
  const jobs = useRunner<JobsAnswer>('overview.jobs', { count: 1, search: jid }, refresh);
  const job = jobs.data?.jobs.find((each) => each.jid === jid);
  const hasEnded = job !== undefined && isOver(job.status);
  const rights = useJobRights(jid, hasEnded);
  return (
    <>
      <section class="card step" aria-label="Its job">
        <Loaded query={jobs}>
          {() => (job ? <JobLine job={job} /> : <p>Job {jid} is no longer in the store.</p>)}
        </Loaded>
        <div class="buttons">
          <JobLinks jid={jid} rights={{ may: rights.may }} isOver={hasEnded} />
        </div>
      </section>
      <UndoStages jid={jid} />
    </>
  );
}

function Applying({ plan, changes }: { plan: PlanAnswer; changes?: PlanChangesAnswer }): JSX.Element {
  const { id, user, changing, refusal, needs_second_person } = plan;
  const options = useValues();
  const [isAsked, setAsked] = useState(false);
  async function apply(): Promise<void> {
    const kwarg = { ...options.all, id, wait: false };
    const { jid } = await runner<{ jid: string }>('plan.apply', kwarg, { timeoutMs: START_MS });
    go(addressOfJob(jid, options.all));
  }
  return (
    <section class="card step" aria-label="Applying">
      <p>
        {refusal && <strong>{refusal.replace(/\.?$/, '.')} </strong>}
        {needs_second_person
          ? `A second person has to apply it: anybody but ${user}`
          : `It can be applied by ${user}, and by anybody`}{' '}
        who has <code>'@plan'</code> and may run <code>{plan.function}</code> like this on all its minions.
      </p>
      {!refusal && changes && (
        <>
          <button type="button" class="primary" onClick={() => setAsked(true)}>
            Apply…
          </button>
          <RolloutFields values={options} />
        </>
      )}
      {isAsked && changes && (
        <Confirmation
          title={`Apply this plan to ${counted(changing, 'minion')}?`}
          verb="Apply"
          act={apply}
          onClose={() => setAsked(false)}
        >
          <p>A minion that would now do anything else than the plan shows changes nothing, and fails.</p>
          {changes.pages > 1 && <p class="status doubt">Its changes fill {numeral(changes.pages)} pages</p>}
          {changes.failed_count > 0 && <p class="status doubt">{counted(changes.failed_count, 'minion')} left out</p>}
          <pre class="command">
            {Object.entries(options.all)
              .map(([name, value]) => `${name}=${value}`)
              .join('\n') || 'No rollout options'}
          </pre>
        </Confirmation>
      )}
    </section>
  );
}

export function PlanPage({ id, query }: { id: string; query: URLSearchParams }): JSX.Element {
  const page = Math.max(1, Math.floor(Number(query.get('page'))) || 1);
  const answer = useRunner<PlanAnswer>('overview.plan', { id }, { everyMs: 5000 });
  const changes = useRunner<PlanChangesAnswer>('overview.plan_changes', { id, page });
  const plan = answer.data;
  return (
    <>
      <PageHeading title={plan ? `Plan for ${subjectOf(plan)}` : `Plan ${id}`}>
        {plan && (
          <span class="pill" role="status">
            <Status of={standingOf(plan)} />
          </span>
        )}
      </PageHeading>
      <Loaded query={answer}>
        {(data) => (
          <>
            <Facts
              facts={[
                ['Author', data.user],
                ['Made', <Ago key="made" ms={startOfJid(data.id)} />],
                ['Expires', new Date(data.expires_ms).toLocaleString()],
                ['Minions to change', `${numeral(data.changing)} of ${numeral(data.minions)}`],
                ['Plan', <code key="id">{data.id}</code>],
              ]}
            />
            {data.jid && <Applied jid={data.jid} />}
            {data.applied_by === undefined && data.changing > 0 && <Applying plan={data} changes={changes.data} />}
            <Loaded query={changes}>{(shown) => <Changes changes={shown} page={page} />}</Loaded>
          </>
        )}
      </Loaded>
    </>
  );
}
