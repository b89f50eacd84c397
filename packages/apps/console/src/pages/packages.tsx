import type { PackageGroup, PackageHost, PackagesAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { Choices } from '../parts/choices.tsx';
import { type Column, LongTable, widthOfNames } from '../parts/long-table.tsx';
import { Ago, Status } from '../parts/marks.tsx';
import { Empty, Loaded } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { TargetHint } from '../parts/target-hint.tsx';
import { counted, presenceOf, type Tone } from '../parts/wording.ts';
import { addressOf, addressWith, choiceOf, go } from '../state/route.ts';
import { useDraft } from '../state/use-draft.ts';
import { useRunner } from '../state/use-query.ts';

type Asked = { readonly name: string; readonly below: string; readonly target: string };
type Group = PackageGroup | 'unknown';
type Row = readonly [id: string, host?: PackageHost];

const GROUPS: Readonly<Record<Group, readonly [label: string, Tone]>> = {
  below: ['Below', 'bad'],
  not_below: ['Not below', 'good'],
  installed: ['Installed', 'good'],
  not_installed: ['Not installed', 'void'],
  unknown: ['Unknown', 'doubt'],
};

const versionsOf = (host?: PackageHost): string =>
  Object.entries(host?.packages ?? {})
    .map((entry) => entry.join(' '))
    .join(', ');

const REPORT_COLUMNS: readonly Column<Row>[] = [
  {
    title: 'Has',
    leastWidth: '18rem',
    cell: ([, host]) => <code title={versionsOf(host)}>{versionsOf(host) || '–'}</code>,
  },
  { title: 'Presence', width: '9.5rem', cell: ([, host]) => host && <Status of={presenceOf(host.connected)} /> },
  { title: 'Reported', width: '7rem', cell: ([, host]) => host && <Ago ms={Date.parse(host.reported)} /> },
];

function Hosts({ answer, show }: { answer: PackagesAnswer; show: string | null }): JSX.Element {
  const groups = (Object.keys(GROUPS) as Group[]).filter((group) => answer[group]);
  const view = choiceOf(show, groups) ?? (groups[0] as Group);
  const idsOf = (group: Group): readonly string[] =>
    group === 'unknown' ? answer.unknown : Object.keys(answer[group] ?? {});
  const rows = idsOf(view).map((id): Row => [id, view === 'unknown' ? undefined : answer[view]?.[id]]);
  const minion: Column<Row> = {
    title: 'Minion',
    width: widthOfNames(idsOf(view)),
    cell: ([id], tabIndex) => (
      <a class="name" href={addressOf('fleet', id)} tabIndex={tabIndex} title={id}>
        {id}
      </a>
    ),
  };
  return (
    <>
      <Choices
        label="Which minions"
        parameter="show"
        current={view}
        choices={groups.map((value) => ({
          value,
          label: GROUPS[value][0],
          tone: GROUPS[value][1],
          count: idsOf(value).length,
        }))}
      />
      {answer.unknown.length > 0 && (
        <p class="notice doubt" role="note">
          Nothing is known of <a href={addressWith({ show: 'unknown' })}>{counted(answer.unknown.length, 'minion')}</a>.
          A minion has no report if it is new, is of Salt or of release 0.1, has reporting switched off, or has neither
          dpkg nor rpm.
        </p>
      )}
      {rows.length > 0 ? (
        <LongTable
          key={view}
          label="Minions"
          items={rows}
          columns={view === 'unknown' ? [minion] : [minion, ...REPORT_COLUMNS]}
          keyOf={([id]) => id}
        />
      ) : (
        <Empty title="No minion is in this group" />
      )}
    </>
  );
}

function Search({ name, below, target, show }: Asked & { show: string | null }): JSX.Element {
  const asked = { name, below: below || undefined, ...(target && { tgt: target, tgt_type: 'compound' }) };
  const found = useRunner<PackagesAnswer>('inventory.packages', asked, { everyMs: 15_000 });
  return <Loaded query={found}>{(answer) => <Hosts answer={answer} show={show} />}</Loaded>;
}

export function PackagesPage({ query }: { query: URLSearchParams }): JSX.Element {
  const given = (parameter: string): string => query.get(parameter) ?? '';
  const asked: Asked = { name: given('name'), below: given('below'), target: given('target') };
  const [name, below, target] = [useDraft(asked.name), useDraft(asked.below), useDraft(asked.target)];
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    go(
      addressOf('packages', undefined, {
        name: name.value.trim(),
        below: below.value.trim(),
        target: target.value.trim(),
      }),
    );
  }
  const plain = { spellcheck: false, autocomplete: 'off' };
  return (
    <>
      <PageHeading title="Packages" />
      <form class="toolbar" aria-label="Search" onSubmit={onSubmit}>
        <label class="field">
          Package
          <input {...name} {...plain} placeholder="openssl" />
        </label>
        <label class="field">
          Below version
          <input {...below} {...plain} placeholder="3.0.14" />
        </label>
        <label class="field wide">
          Target
          <input {...target} {...plain} placeholder="web* and G@os:Debian" />
        </label>
        <button type="submit">Search</button>
      </form>
      <TargetHint target={asked.target} type="compound" />
      {asked.name ? (
        <Search {...asked} show={query.get('show')} />
      ) : (
        <Empty title="Which minions have a package?">
          The answer comes from each minion's last report, so it takes in those that are down.
        </Empty>
      )}
    </>
  );
}
