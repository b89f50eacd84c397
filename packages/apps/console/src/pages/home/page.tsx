import type { FleetAnswer, JobRow, JobsAnswer, WeekAnswer } from '@saltern/overview';
import type { ComponentChildren, JSX } from 'preact';
import { Ago, Meter, Status, StatusOfJob } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { PageHeading } from '../../parts/page-heading.tsx';
import { counted, durationText, numeral, type Tone, type Wording } from '../../parts/wording.ts';
import { addressOf } from '../../state/route.ts';
import { useRunner } from '../../state/use-query.ts';
import { downIn, FLEET_REFRESH, LastSeen, NoMinions } from '../fleet.tsx';
import { Week } from './week.tsx';

const MOST_LISTED = 8;

const fleetShowing = (show: string): string => addressOf('fleet', undefined, { show });

function verdictOn({ minions, down, failed, overdue, drifted }: FleetAnswer): Wording {
  const unwell = new Set([down, failed, overdue, drifted].flat()).size;
  if (unwell === 0) return [`No trouble reported by ${counted(minions.length, 'minion')}`, 'good'];
  const verb = unwell === 1 ? 'needs' : 'need';
  return [
    `${numeral(unwell)} of ${counted(minions.length, 'minion')} ${verb} attention`,
    failed.length > 0 ? 'bad' : 'doubt',
  ];
}

interface TileProps {
  readonly label: string;
  readonly count: number;
  readonly tone: Tone;
  readonly href: string;
  /** What the figure leaves open. */
  readonly children?: ComponentChildren;
}

function Tile({ label, count, tone, href, children }: TileProps): JSX.Element {
  return (
    <li class={`card tile ${count > 0 ? tone : 'idle'}`}>
      <a href={href}>
        <strong>{numeral(count)}</strong> <Status of={[label, count > 0 ? tone : 'idle']} />
      </a>
      <div class="faint">{children}</div>
    </li>
  );
}

function Tiles({ fleet }: { fleet: FleetAnswer }): JSX.Element {
  const { minions, down, failed, overdue, overdue_seconds, drifted } = fleet;
  const more = (show: 'no_highstate' | 'drift_unknown', words: string): JSX.Element | false =>
    fleet[show].length > 0 && <a href={fleetShowing(show)}>{`${numeral(fleet[show].length)} ${words}`}</a>;
  return (
    <ul class="tiles">
      <Tile label="Connected" count={minions.length - down.length} tone="good" href={fleetShowing('connected')} />
      <Tile label="Not connected" count={down.length} tone="doubt" href={fleetShowing('down')} />
      <Tile label="Last run failed" count={failed.length} tone="bad" href={fleetShowing('failed')} />
      {overdue_seconds > 0 && (
        <Tile label="Highstate overdue" count={overdue.length} tone="doubt" href={fleetShowing('overdue')}>
          <div>Older than {durationText(overdue_seconds * 1000).replace(/ 0 \w+$/, '')}</div>
          {more('no_highstate', 'with none on record')}
        </Tile>
      )}
      <Tile label="Drifted" count={drifted.length} tone="change" href={addressOf('drift')}>
        {more('drift_unknown', 'cannot tell')}
      </Tile>
    </ul>
  );
}

function Panel({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
      </header>
      {children}
    </section>
  );
}

function Lines({ all, href, children }: { all: number; href: string; children: ComponentChildren }): JSX.Element {
  if (all === 0) return <Empty title="None" />;
  return (
    <ul class="lines">
      {children}
      {all > MOST_LISTED && (
        <li>
          <a href={href}>All {numeral(all)}</a>
        </li>
      )}
    </ul>
  );
}

/** Those that left last come first. */
function Down({ fleet }: { fleet: FleetAnswer }): JSX.Element {
  const down = [...downIn(fleet)].sort(([, one], [, other]) => (other ?? 0) - (one ?? 0));
  return (
    <Lines all={down.length} href={fleetShowing('down')}>
      {down.slice(0, MOST_LISTED).map(([id, seenMs]) => (
        <li key={id}>
          <a class="name" href={addressOf('fleet', id)}>
            {id}
          </a>
          <span class="faint">
            Last seen: <LastSeen ms={seenMs} />
          </span>
        </li>
      ))}
    </Lines>
  );
}

function Rollout({ jid, fun, target, status, counts, started_ms, ...job }: JobRow): JSX.Element {
  const all = Object.values(counts).reduce((sum, count) => sum + count, 0);
  return (
    <li>
      <a href={addressOf('rollouts', jid)}>
        <span class="name">{fun}</span> {job.arguments} <span class="faint">on {target}</span>
      </a>
      <StatusOfJob status={status} counts={counts} />
      <span class="faint">
        <Meter counts={counts} /> {numeral(counts.succeeded ?? 0)} of {numeral(all)} succeeded · <Ago ms={started_ms} />
      </span>
    </li>
  );
}

function Panels({ fleet }: { fleet: FleetAnswer }): JSX.Element {
  const rollouts = useRunner<JobsAnswer>('overview.rollouts', {}, { on: /^salt\/batch\//, everyMs: 5000 });
  const week = useRunner<WeekAnswer>('overview.week', {}, FLEET_REFRESH);
  return (
    <div class="home">
      <Panel title="State runs of the last week, by day in UTC">
        <Loaded query={week}>{({ days }) => <Week days={days} />}</Loaded>
      </Panel>
      <Panel title="Rollouts under way">
        <Loaded query={rollouts}>
          {({ jobs }) => (
            <Lines all={jobs.length} href={addressOf('rollouts')}>
              {jobs.slice(0, MOST_LISTED).map((job) => (
                <Rollout key={job.jid} {...job} />
              ))}
            </Lines>
          )}
        </Loaded>
      </Panel>
      <Panel title="Not connected">
        <Down fleet={fleet} />
      </Panel>
    </div>
  );
}

/** Its figures are the sizes of the fleet page's groups, and so agree with the lists that they link to. */
export function HomePage(): JSX.Element {
  const fleet = useRunner<FleetAnswer>('overview.fleet', {}, FLEET_REFRESH);
  return (
    <>
      <PageHeading title="Overview">
        {fleet.data && fleet.data.minions.length > 0 && (
          <span class="pill" role="status">
            <Status of={verdictOn(fleet.data)} />
          </span>
        )}
      </PageHeading>
      <Loaded query={fleet}>
        {(data) =>
          data.minions.length > 0 ? (
            <>
              <Tiles fleet={data} />
              <Panels fleet={data} />
            </>
          ) : (
            <NoMinions target="" />
          )
        }
      </Loaded>
    </>
  );
}
