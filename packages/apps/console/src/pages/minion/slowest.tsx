import type { MinionAnswer, ReturnAnswer, StateRow } from '@saltern/overview';
import type { JSX } from 'preact';
import { runner } from '../../api/calls.ts';
import { Choices } from '../../parts/choices.tsx';
import { Ago } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { counted, durationText, startOfJid } from '../../parts/wording.ts';
import { addressOf } from '../../state/route.ts';
import { useQuery } from '../../state/use-query.ts';
import { ValueTable } from './value-table.tsx';

const MOST_SHOWN = 25;

function Ranking({ states, total }: { states: readonly StateRow[]; total: number }): JSX.Element {
  const slowest = states.toSorted((a, b) => b.duration_ms - a.duration_ms).slice(0, MOST_SHOWN);
  const [longestMs, allMs] = [slowest[0]?.duration_ms || 1, states.reduce((sum, state) => sum + state.duration_ms, 0)];
  const took = ({ duration_ms }: StateRow): JSX.Element => (
    <>
      {durationText(duration_ms)}
      <span class="share" style={{ width: `${(100 * duration_ms) / longestMs}%` }} />
    </>
  );
  return (
    <>
      <p class="notice idle">
        {counted(states.length, 'state')} took {durationText(allMs)} together.
        {total > states.length && ` The run had ${counted(total - states.length, 'more state')}, which are not ranked.`}
      </p>
      <ValueTable
        titles={['State', 'Function', 'SLS', 'Took']}
        rows={slowest.map((state) => [state.id, state.fun, state.sls, took(state)])}
      />
    </>
  );
}

function OfJob({ minion, jid, standing }: { minion: string; jid: string; standing?: string }): JSX.Element {
  const returned = useQuery(`${standing}`, (signal) =>
    runner<ReturnAnswer>('overview.return', { jid, minion }, { signal }),
  );
  return (
    <section class="card panel" aria-label="Slowest states">
      <header>
        <h2>
          <a href={addressOf('jobs', jid, { minion })}>
            Job {jid}, <Ago ms={startOfJid(jid)} />
          </a>
        </h2>
      </header>
      <Loaded query={returned}>
        {({ states, tally }) =>
          states ? (
            <Ranking states={states} total={tally?.total ?? 0} />
          ) : (
            <Empty title="The store has no states of this job">It may still be running, or have expired.</Empty>
          )
        }
      </Loaded>
    </section>
  );
}

/** Of the last highstate, or of the job that the history links to. */
export function Slowest({ minion, query }: { minion: MinionAnswer; query: URLSearchParams }): JSX.Element {
  const { id, run, highstate } = minion;
  const asked = /^\d{20}$/.exec(query.get('job') ?? '')?.[0];
  const jid = asked ?? highstate ?? run?.jid;
  if (jid === undefined) return <Empty title="No state run in the store" />;
  return (
    <>
      {highstate && run && run.jid !== highstate && (
        <Choices
          label="Of which run"
          parameter="job"
          current={asked}
          choices={[{ label: 'Of the last highstate' }, { value: run.jid, label: 'Of the last run' }]}
        />
      )}
      <OfJob key={jid} minion={id} jid={jid} standing={run?.standing} />
    </>
  );
}
