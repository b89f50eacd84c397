import type { DriftAnswer, DriftByMinion, DriftByState } from '@saltern/overview';
import type { JSX } from 'preact';
import { Choices } from '../parts/choices.tsx';
import { type Column, LongTable, widthOfNames } from '../parts/long-table.tsx';
import { Ago, Status } from '../parts/marks.tsx';
import { Empty, Loaded } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { TextFilter, textFilterOf } from '../parts/text-filter.tsx';
import { counted, numeral, presenceOf, type Wording } from '../parts/wording.ts';
import { addressOf, choiceOf } from '../state/route.ts';
import { useRunner } from '../state/use-query.ts';

export const DRIFT_REFRESH = { everyMs: 10_000 };

export const driftWording = (isContested: boolean): Wording =>
  isContested ? ['Contested', 'bad'] : ['Drifted', 'change'];

const SINCE = { title: 'Since', width: '7rem', cell: ({ since_ms }: { since_ms: number }) => <Ago ms={since_ms} /> };

const BY_STATE: readonly Column<DriftByState>[] = [
  {
    title: 'State',
    leastWidth: '14rem',
    cell: ({ id, key }, tabIndex) => (
      <a class="name" href={addressOf('drift', undefined, { state: key })} tabIndex={tabIndex} title={id}>
        {id}
      </a>
    ),
  },
  { title: 'Minions', width: '6rem', cell: ({ minions }) => numeral(minions) },
  { title: 'Function', cell: ({ fun }) => <code>{fun}</code> },
  { title: 'SLS', cell: ({ sls }) => <span title={sls}>{sls}</span> },
  SINCE,
];

const byMinion = (minions: readonly DriftByMinion[]): Column<DriftByMinion>[] => [
  {
    title: 'Minion',
    width: widthOfNames(minions.map(({ id }) => id)),
    cell: ({ id }, tabIndex) => (
      <a class="name" href={addressOf('fleet', id, { show: 'drift' })} tabIndex={tabIndex} title={id}>
        {id}
      </a>
    ),
  },
  { title: 'Drift', width: '8rem', cell: ({ contested }) => <Status of={driftWording(contested)} /> },
  {
    title: 'States',
    leastWidth: '14rem',
    cell: ({ states, line }) => (
      <span title={line}>
        {counted(states, 'state')} <span class="faint">{line}</span>
      </span>
    ),
  },
  { title: 'Presence', width: '9.5rem', cell: ({ connected }) => <Status of={presenceOf(connected)} /> },
  SINCE,
];

function Listed({ drift, query }: { drift: DriftAnswer; query: URLSearchParams }): JSX.Element {
  const [state, fits] = [query.get('state'), textFilterOf(query)];
  const view = state ? 'one' : choiceOf(query.get('show'), ['states']);
  const states = drift.states.filter(({ id, sls, fun }) => fits(id, sls, fun));
  const minions = drift.minions.filter(({ id, line }) => fits(id, line));
  const chosen = drift.states.find(({ key }) => key === state);
  function table(): JSX.Element {
    if ((view === 'states' ? states : minions).length === 0)
      return <Empty title={drift.all_minions > 0 ? 'Nothing fits' : 'No minion reports drift'} />;
    if (view === 'states')
      return <LongTable key={view} label="States" items={states} columns={BY_STATE} keyOf={({ key }) => key} />;
    return <LongTable label="Minions" items={minions} columns={byMinion(minions)} keyOf={({ id }) => id} />;
  }
  return (
    <>
      <div class="toolbar">
        <Choices
          label="How to list drift"
          parameter="show"
          current={view}
          clears={{ state: undefined, find: undefined }}
          choices={[
            { label: 'By minion', count: drift.all_minions },
            { value: 'states', label: 'By state', count: drift.all_states },
          ]}
        />
        <TextFilter label="Find a minion or state" />
      </div>
      {state && <h2>Minions on which {chosen ? `${chosen.id} (${chosen.fun})` : 'this state'} has drifted</h2>}
      {drift.unable > 0 && (
        <p class="notice doubt" role="note">
          <a href={addressOf('fleet', undefined, { show: 'drift_unknown' })}>{counted(drift.unable, 'minion')}</a>{' '}
          cannot report drift, being of Salt or of release 0.1.
        </p>
      )}
      {view === 'states' && drift.all_states > drift.states.length && (
        <p class="faint">These are the {numeral(drift.states.length)} most widespread.</p>
      )}
      {table()}
    </>
  );
}

export function DriftPage({ query }: { query: URLSearchParams }): JSX.Element {
  const state = query.get('state') || undefined;
  const drift = useRunner<DriftAnswer>('overview.drift', { state }, DRIFT_REFRESH);
  return (
    <>
      <PageHeading title="Drift" />
      <Loaded query={drift}>{(data) => <Listed drift={data} query={query} />}</Loaded>
    </>
  );
}
