import type { FleetAnswer, FleetGroup, LastRun, MinionRow } from '@saltern/overview';
import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { type Choice, Choices } from '../parts/choices.tsx';
import { type Column, LongTable, widthOfNames } from '../parts/long-table.tsx';
import { Ago, Placeholder, Status } from '../parts/marks.tsx';
import { Empty, Loaded, Problem } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { TargetHint } from '../parts/target-hint.tsx';
import { counted, presenceOf, startOfJid, TARGET_STATUSES, tallyText } from '../parts/wording.ts';
import { addressOf, addressWith, choiceOf, go } from '../state/route.ts';
import { useDetails } from '../state/use-details.ts';
import { type Draft, useDraft } from '../state/use-draft.ts';
import { useRunner } from '../state/use-query.ts';
import { dayText } from './home/week.tsx';
import { TARGET_FLAGS } from './run/command-line.ts';
import { RunOn } from './run/links.tsx';

const USUAL_TYPE = 'compound';
const USUAL_GRAINS = 'osfinger, ipv4, roles';
export const FLEET_REFRESH = { on: /^salt\/(job\/\d+\/ret|minion\/|key$)/, everyMs: 10_000 };

type View = FleetGroup | 'connected';

const CHOICES: Readonly<Record<View, Omit<Choice, 'value'>>> = {
  connected: { label: 'Connected', tone: 'good' },
  down: { label: 'Not connected', tone: 'doubt' },
  failed: { label: 'Last run failed', tone: 'bad' },
  overdue: { label: 'Highstate overdue', tone: 'doubt' },
  drifted: { label: 'Drifted', tone: 'change' },
  no_highstate: { label: 'No highstate on record', tone: 'void' },
  drift_unknown: { label: 'Cannot report drift', tone: 'void' },
  day_ran: { label: 'Ran states', tone: 'good' },
  day_changed: { label: 'Changed', tone: 'change' },
  day_failed: { label: 'Failed', tone: 'bad' },
};
const VIEWS = Object.keys(CHOICES) as View[];
/** The others show only when a link leads to them. */
const USUAL_VIEWS: readonly View[] = ['connected', 'down', 'failed', 'overdue', 'drifted'];

type Asked = { readonly target: string; readonly type: string; readonly grains: string };

function TargetForm(asked: Asked): JSX.Element {
  const [target, type, grains] = [useDraft(asked.target), useDraft(asked.type), useDraft(asked.grains)];
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    const unless = (usual: string, { value }: Draft): string => (value === usual ? '' : value.trim());
    go(
      addressWith({
        target: target.value.trim(),
        type: unless(USUAL_TYPE, type),
        grains: unless(USUAL_GRAINS, grains),
      }),
    );
  }
  return (
    <form class="toolbar" aria-label="Filter" onSubmit={onSubmit}>
      <label class="field wide">
        Target
        <input {...target} placeholder="web* and G@os:Debian" spellcheck={false} autocomplete="off" />
      </label>
      <select {...type} aria-label="Type of target">
        {Object.keys(TARGET_FLAGS).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <label class="field">
        Grains
        <input {...grains} spellcheck={false} autocomplete="off" />
      </label>
      <button type="submit">Show</button>
    </form>
  );
}

function RunLink({ id, run, tabIndex }: { id: string; run: LastRun; tabIndex: number }): JSX.Element {
  return (
    <a class="run" href={addressOf('jobs', run.jid, { minion: id })} tabIndex={tabIndex}>
      <Status of={TARGET_STATUSES[run.standing]} /> <span class="faint">{run.tally && tallyText(run.tally)}</span>
    </a>
  );
}

/** When each minion that is not connected was last seen. */
export const downIn = ({ minions, down, seen_ms }: FleetAnswer): Map<string, number | null> =>
  new Map(down.map((place, at) => [minions[place] as string, seen_ms[at] ?? null]));

function membersOf(fleet: FleetAnswer, view?: View): readonly string[] {
  if (view !== 'connected') return view ? fleet[view].map((place) => fleet.minions[place] as string) : fleet.minions;
  const down = new Set(fleet.down);
  return fleet.minions.filter((_, place) => !down.has(place));
}

export const LastSeen = ({ ms }: { ms?: number | null }): JSX.Element =>
  ms ? <Ago ms={ms} /> : <span class="faint">Unknown</span>;

interface ListProps {
  readonly fleet: FleetAnswer;
  readonly view?: View;
  readonly day?: string;
  readonly grains: string[];
}

function Views({ fleet, view, day }: Omit<ListProps, 'grains'>): JSX.Element {
  const choiceFor = (value: View): Choice => ({
    ...CHOICES[value],
    ...(day && value.startsWith('day_') && { label: `${CHOICES[value].label} on ${dayText(day)}` }),
    value,
    count: value === 'connected' ? fleet.minions.length - fleet.down.length : fleet[value].length,
  });
  const offered = VIEWS.filter((one) => USUAL_VIEWS.includes(one) || one === view);
  return (
    <Choices
      label="Which minions"
      parameter="show"
      current={view}
      choices={[{ label: 'All', count: fleet.minions.length }, ...offered.map(choiceFor)]}
    />
  );
}

function Minions({ fleet, view, day, grains }: ListProps): JSX.Element {
  const down = useMemo(() => downIn(fleet), [fleet]);
  const shown = useMemo(() => membersOf(fleet, view), [fleet, view]);
  const tab = view === 'drifted' ? 'drift' : view?.startsWith('day_') ? 'history' : undefined;
  const details = useDetails<MinionRow>('overview.minions', { grains }, () => fleet);
  const detail =
    (show: (row: MinionRow, tabIndex: number) => ComponentChildren): Column<string>['cell'] =>
    (id, tabIndex) => {
      const row = details.rows.get(id);
      return row ? show(row, tabIndex) : !details.fault && <Placeholder />;
    };

  const columns: Column<string>[] = [
    {
      title: 'Minion',
      width: widthOfNames(fleet.minions),
      cell: (id, tabIndex) => (
        <a class="name" href={addressOf('fleet', id, { show: tab })} tabIndex={tabIndex} title={id}>
          {id}
        </a>
      ),
    },
    { title: 'Presence', width: '9.5rem', cell: (id) => <Status of={presenceOf(!down.has(id))} /> },
    ...(down.size > 0 && view !== 'connected'
      ? [{ title: 'Last seen', width: '7rem', cell: (id: string) => down.has(id) && <LastSeen ms={down.get(id)} /> }]
      : []),
    ...grains.map((title, place) => ({
      title,
      leastWidth: '10rem',
      cell: detail(({ grains: values }) => (
        <span title={values[place] ?? undefined}>{values[place] ?? <span class="faint">–</span>}</span>
      )),
    })),
    {
      title: 'Last state run',
      width: '20rem',
      cell: detail(({ id, run }, tabIndex) =>
        run ? <RunLink id={id} run={run} tabIndex={tabIndex} /> : <span class="faint">None in the store</span>,
      ),
    },
    { title: 'When', width: '7rem', cell: detail(({ run }) => run && <Ago ms={startOfJid(run.jid)} />) },
  ];
  if (view === 'overdue') {
    const cell = detail(({ highstate }) => highstate && <Ago ms={startOfJid(highstate)} />);
    columns.splice(1, 0, { title: 'Last highstate', width: '8rem', cell });
  }

  return (
    <>
      <Views fleet={fleet} view={view} day={day} />
      <Problem fault={details.fault} />
      {shown.length > 0 ? (
        <LongTable key={view} label="Minions" items={shown} columns={columns} keyOf={String} onShow={details.want} />
      ) : (
        <Empty title="None of these minions is in this state" />
      )}
    </>
  );
}

export function NoMinions({ target }: { target: string }): JSX.Element {
  return target ? (
    <Empty title="No minion matches this target">Only minions whose keys are accepted can match.</Empty>
  ) : (
    <Empty title="No minions yet">
      Start <code>salt-minion</code> on a host, and <a href={addressOf('keys')}>accept its key</a>.
    </Empty>
  );
}

export function FleetPage({ query }: { query: URLSearchParams }): JSX.Element {
  const asked: Asked = {
    target: query.get('target') ?? '',
    type: query.get('type') ?? USUAL_TYPE,
    grains: query.get('grains') ?? USUAL_GRAINS,
  };
  const targeting = asked.target ? { tgt: asked.target, tgt_type: asked.type } : {};
  const day = /^\d{8}$/.exec(query.get('day') ?? '')?.[0];
  const view = choiceOf(query.get('show'), VIEWS);
  const fleet = useRunner<FleetAnswer>('overview.fleet', { ...targeting, day }, { ...FLEET_REFRESH, keepsOld: true });
  const chosen = view && (fleet.data && !fleet.isOutdated ? membersOf(fleet.data, view) : []);
  const grains = asked.grains.split(/[\s,]+/).filter(Boolean);
  return (
    <>
      <PageHeading title="Fleet">
        <span class="faint" role="status">
          {fleet.data && (fleet.isOutdated ? 'Matching…' : counted(fleet.data.minions.length, 'minion'))}
        </span>
        <RunOn target={asked.target || '*'} type={asked.target ? asked.type : USUAL_TYPE} minions={chosen} />
      </PageHeading>
      <TargetForm {...asked} />
      <TargetHint target={asked.target} type={asked.type} />
      <Loaded query={fleet}>
        {(data) =>
          data.minions.length > 0 ? (
            <Minions fleet={data} view={view} day={day} grains={grains} />
          ) : (
            <NoMinions target={asked.target} />
          )
        }
      </Loaded>
    </>
  );
}
