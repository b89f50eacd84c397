import type { MinionAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { Choices } from '../../parts/choices.tsx';
import { Ago, Status } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { type Fact, Facts, PageHeading } from '../../parts/page-heading.tsx';
import { Returned } from '../../parts/returned.tsx';
import { TextFilter, textFilterOf } from '../../parts/text-filter.tsx';
import { presenceOf, startOfJid, TARGET_STATUSES } from '../../parts/wording.ts';
import { addressOf, choiceOf } from '../../state/route.ts';
import { useRunner } from '../../state/use-query.ts';
import { LastSeen } from '../fleet.tsx';
import { RunOn } from '../run/links.tsx';
import { MinionDrift } from './drift.tsx';
import { History } from './history.tsx';
import { Pillar } from './pillar.tsx';
import { Slowest } from './slowest.tsx';
import { ValueTable } from './value-table.tsx';

const TABS = {
  pillar: 'Pillar and classes',
  run: 'Last state run',
  slowest: 'Slowest states',
  drift: 'Drift',
  history: 'History',
};

function factsOf({ grains, run, fingerprint, connected, seen_ms, highstate }: MinionAnswer): Fact[] {
  const grain = (name: string): string | undefined => grains.find(([path]) => path === name)?.[1];
  return [
    ['System', grain('osfinger') ?? grain('os')],
    ['Saltern', grain('salternversion')],
    ['Last seen', !connected && <LastSeen key="seen" ms={seen_ms} />],
    ['Last highstate', highstate && <Ago ms={startOfJid(highstate)} />],
    ['Last state run', run && <Status of={TARGET_STATUSES[run.standing]} />],
    ['Key', <code key="key">{fingerprint}</code>],
  ];
}

function Grains({ minion, query }: { minion: MinionAnswer; query: URLSearchParams }): JSX.Element {
  const fits = textFilterOf(query);
  const rows = minion.grains
    .filter((leaf) => fits(...leaf))
    .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  return (
    <section class="card panel" aria-label="Grains">
      <header>
        <h2>Grains</h2>
        <TextFilter label="Find a grain or value" />
      </header>
      <ValueTable titles={['Grain', 'Value']} rows={rows} />
    </section>
  );
}

function LastRun({ minion: { id, run } }: { minion: MinionAnswer }): JSX.Element {
  if (!run) {
    return (
      <Empty title="No state run in the store">
        The master keeps a job for <code>keep_jobs_seconds</code> after its end. Previews do not count.
      </Empty>
    );
  }
  const heading = (
    <a href={addressOf('jobs', run.jid, { minion: id })}>
      Job {run.jid}, <Ago ms={startOfJid(run.jid)} />
    </a>
  );
  return <Returned key={run.jid} jid={run.jid} minion={id} standing={run.standing} heading={heading} />;
}

export function MinionPage({ id, query }: { id: string; query: URLSearchParams }): JSX.Element {
  const literalId = id.replace(/[^\p{L}\d]/gu, '.');
  const refresh = { on: new RegExp(`/(ret/${literalId}|minion/${literalId}/start)$`, 'u'), everyMs: 10_000 };
  const minion = useRunner<MinionAnswer>('overview.minion', { minion: id }, refresh);
  const view = choiceOf(query.get('show'), Object.keys(TABS));
  return (
    <>
      <PageHeading title={id}>
        {minion.data && (
          <span class="pill" role="status">
            <Status of={presenceOf(minion.data.connected)} />
          </span>
        )}
        {minion.data && <RunOn minions={[id]} />}
      </PageHeading>
      <Loaded query={minion}>
        {(data) => (
          <>
            <Facts facts={factsOf(data)} />
            <Choices
              label="What to show"
              parameter="show"
              current={view}
              clears={{ find: undefined, before: undefined, job: undefined }}
              choices={[{ label: 'Grains' }, ...Object.entries(TABS).map(([value, label]) => ({ value, label }))]}
            />
            {view === undefined && <Grains minion={data} query={query} />}
            {view === 'pillar' && <Pillar id={id} query={query} />}
            {view === 'slowest' && <Slowest minion={data} query={query} />}
            {view === 'drift' && <MinionDrift minion={data} />}
            {view === 'history' && <History id={id} query={query} refresh={refresh} />}
            {view === 'run' && <LastRun minion={data} />}
          </>
        )}
      </Loaded>
    </>
  );
}
