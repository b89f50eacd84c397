import type { FleetAnswer, LastRun, MinionRow } from '@saltern/overview';
import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Choices } from '../parts/choices.tsx';
import { type Column, LongTable } from '../parts/long-table.tsx';
import { Ago, Placeholder, Status } from '../parts/marks.tsx';
import { Empty, Loaded, Problem } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { counted, presenceOf, startOfJid, TARGET_STATUSES, tallyText } from '../parts/wording.ts';
import { addressOf, addressWith, choiceOf, go } from '../state/route.ts';
import { useDetails } from '../state/use-details.ts';
import { type Draft, useDraft } from '../state/use-draft.ts';
import { useRunner } from '../state/use-query.ts';

const USUAL_TYPE = 'compound';
const TARGET_TYPES =
  'compound glob pcre list grain grain_pcre pillar pillar_pcre pillar_exact ipcidr saltclass nodegroup'.split(' ');
const USUAL_GRAINS = 'osfinger, ipv4, roles';
const VIEWS = ['connected', 'down', 'failed'] as const;
const REFRESH = { on: /^salt\/(job\/\d+\/ret|minion\/|key$)/, everyMs: 10_000 };

type View = (typeof VIEWS)[number];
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
        {TARGET_TYPES.map((name) => (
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

function Minions({ fleet, view, grains }: { fleet: FleetAnswer; view?: View; grains: string[] }): JSX.Element {
  const groups = useMemo(() => {
    const named = (places: readonly number[]): string[] => places.map((place) => fleet.minions[place] as string);
    const isDown = new Set(named(fleet.down));
    const connected = fleet.minions.filter((id) => !isDown.has(id));
    return { isDown, connected, down: [...isDown], failed: named(fleet.failed) };
  }, [fleet]);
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
      width: '19%',
      cell: (id, tabIndex) => (
        <a class="name" href={addressOf('fleet', id)} tabIndex={tabIndex} title={id}>
          {id}
        </a>
      ),
    },
    { title: 'Presence', width: '9.5rem', cell: (id) => <Status of={presenceOf(!groups.isDown.has(id))} /> },
    ...grains.map((title, place) => ({
      title,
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

  const shown = view ? groups[view] : fleet.minions;
  return (
    <>
      <Choices
        label="Which minions"
        parameter="show"
        current={view}
        choices={[
          { label: 'All', count: fleet.minions.length },
          { value: 'connected', label: 'Connected', count: groups.connected.length, tone: 'good' },
          { value: 'down', label: 'Not connected', count: groups.down.length, tone: 'doubt' },
          { value: 'failed', label: 'Last run failed', count: groups.failed.length, tone: 'bad' },
        ]}
      />
      <Problem fault={details.fault?.kind === 'unreachable' ? undefined : details.fault} />
      {shown.length > 0 ? (
        <LongTable key={view} label="Minions" items={shown} columns={columns} keyOf={String} onShow={details.want} />
      ) : (
        <Empty title="None of these minions is in this state" />
      )}
    </>
  );
}

function NoMinions({ target }: { target: string }): JSX.Element {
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
  const fleet = useRunner<FleetAnswer>('overview.fleet', targeting, REFRESH);
  const grains = asked.grains.split(/[\s,]+/).filter(Boolean);
  return (
    <>
      <PageHeading title="Fleet">
        <span class="faint" role="status">
          {fleet.data && (fleet.isOutdated ? 'Matching…' : counted(fleet.data.minions.length, 'minion'))}
        </span>
      </PageHeading>
      <TargetForm {...asked} />
      <Loaded query={fleet}>
        {(data) =>
          data.minions.length > 0 ? (
            <Minions fleet={data} view={choiceOf(query.get('show'), VIEWS)} grains={grains} />
          ) : (
            <NoMinions target={asked.target} />
          )
        }
      </Loaded>
    </>
  );
}
