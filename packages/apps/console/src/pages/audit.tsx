import type { AuditAnswer, AuditOutcome, AuditRecord } from '@saltern/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { apiUrl } from '../api/http.ts';
import { Choices } from '../parts/choices.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { type Column, LongTable } from '../parts/long-table.tsx';
import { Status } from '../parts/marks.tsx';
import { Empty, Loaded } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { Pager } from '../parts/pager.tsx';
import { counted, numeral, startOfJid, type Wording } from '../parts/wording.ts';
import { useMay } from '../rights.ts';
import { addressWith, choiceOf, go } from '../state/route.ts';
import { useDraft } from '../state/use-draft.ts';
import { useRunner } from '../state/use-query.ts';

const PAGE = { count: 200, seconds: 0.7 };

const OUTCOMES: Readonly<Record<AuditOutcome, Wording>> = {
  started: ['Started', 'idle'],
  done: ['Done', 'good'],
  failed: ['Failed', 'doubt'],
  refused: ['Refused', 'bad'],
};

const FIELDS = [
  ['user', 'User', 'kim'],
  ['minion', 'Minion', 'web*'],
  ['function', 'Function', 'cmd.*'],
  ['address', 'From', '10.0.*'],
  ['since', 'Since', '2026-03-07 or 12h'],
  ['until', 'Until', '2026-03-07 09:15'],
  ['text', 'Text', 'in arguments or reasons'],
] as const;

const PLACES = { api: 'API', local: 'Local socket', minion: 'Minion', master: 'Master' };

const timeText = (time: string): string => time.slice(0, 19).replace('T', ' ');

const wordOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

const keywordsOf = (given: object = {}): string[] =>
  Object.entries(given).map(([name, value]) => `${name}=${wordOf(value)}`);

const argumentsText = ({ calls = [], details }: AuditRecord): string =>
  [...calls.flatMap(({ arg, kwarg }) => [...arg.map(wordOf), ...keywordsOf(kwarg)]), ...keywordsOf(details)].join(' ');

const minionsText = ({ minions = [], minion_count = 0 }: AuditRecord): string =>
  minion_count > 2 ? counted(minion_count, 'minion') : minions.join(', ');

const whole = (text = ''): JSX.Element => <span title={text}>{text}</span>;

const columnsOf = (show: (record: AuditRecord) => void): Column<AuditRecord>[] => [
  { title: 'Time (UTC)', width: '10rem', cell: ({ time }) => <time dateTime={time}>{timeText(time)}</time> },
  { title: 'User', width: '11%', cell: ({ user }) => (user ? whole(user) : <span class="faint">–</span>) },
  { title: 'From', width: '9rem', cell: ({ address, via }) => whole(address ?? PLACES[via]) },
  {
    title: 'What',
    leastWidth: '14rem',
    cell: (record) => (
      <>
        <span class="name">{record.function ?? record.kind}</span> <span class="faint">{argumentsText(record)}</span>
      </>
    ),
  },
  { title: 'Minions', width: '11%', cell: (record) => whole(minionsText(record)) },
  {
    title: 'Outcome',
    width: '24%',
    cell: ({ outcome, count, reason }) => (
      <span title={reason}>
        <Status of={OUTCOMES[outcome]} /> {count && `× ${numeral(count)}`} <span class="faint">{reason}</span>
      </span>
    ),
  },
  {
    title: 'Record',
    width: '5.5rem',
    cell: (record, tabIndex) => (
      <button type="button" tabIndex={tabIndex} onClick={() => show(record)}>
        Open
      </button>
    ),
  },
];

function WholeRecord({ record, onClose }: { record: AuditRecord; onClose(): void }): JSX.Element {
  const isPartial = (record.minion_count ?? 0) > (record.minions?.length ?? 0) && record.outcome === 'started';
  return (
    <Dialog title={`Record of ${timeText(record.time)} UTC`} class="audit-record" onClose={onClose}>
      {(close) => (
        <>
          <pre>{JSON.stringify(record, undefined, 2)}</pre>
          {isPartial && <p class="faint">An export names all its minions.</p>}
          <div class="buttons">
            <button type="button" onClick={close}>
              Close
            </button>
          </div>
        </>
      )}
    </Dialog>
  );
}

function Field(props: { name: string; label: string; example: string; given: string }): JSX.Element {
  const draft = useDraft(props.given);
  return (
    <label class="field">
      {props.label}
      <input {...draft} name={props.name} placeholder={props.example} spellcheck={false} autocomplete="off" />
    </label>
  );
}

function Records({ query }: { query: URLSearchParams }): JSX.Element {
  const outcome = choiceOf(query.get('outcome'), ['refused', 'failed']);
  const given = [...FIELDS.map(([name]) => [name, query.get(name)]), ['outcome', outcome]];
  const filter: Record<string, string> = Object.fromEntries(given.filter(([, text]) => text));
  const before = query.get('before') ?? undefined;
  // It does not poll, since each search is itself recorded.
  const answer = useRunner<AuditAnswer>('audit.search', { ...filter, ...PAGE, before });
  const [shown, setShown] = useState<AuditRecord>();
  const mayExport = useMay().runner('audit.export');
  const older = answer.data?.older;

  function onSearch(event: SubmitEvent): void {
    event.preventDefault();
    const typed = [...new FormData(event.currentTarget as HTMLFormElement)];
    const changes = Object.fromEntries(typed.map(([name, text]) => [name, String(text).trim()]));
    const address = addressWith({ ...changes, before: undefined });
    if (address === addressWith({})) answer.reload();
    else go(address);
  }

  return (
    <>
      <form class="toolbar audit-filter" aria-label="Filter" onSubmit={onSearch}>
        {FIELDS.map(([name, label, example]) => (
          <Field key={name} name={name} label={label} example={example} given={filter[name] ?? ''} />
        ))}
        <button type="submit">Search</button>
      </form>
      <div class="toolbar">
        <Choices
          label="Which records"
          parameter="outcome"
          current={outcome}
          clears={{ before: undefined }}
          choices={[
            { label: 'All' },
            { value: 'refused', label: 'Refused', tone: 'bad' },
            { value: 'failed', label: 'Failed', tone: 'doubt' },
          ]}
        />
        {answer.asOfMs && <span class="faint">As of {timeText(new Date(answer.asOfMs).toISOString())} UTC</span>}
        {mayExport && !answer.fault && (
          <a class="audit-export" href={apiUrl(`audit?${new URLSearchParams(filter)}`).href} download>
            Export
          </a>
        )}
      </div>
      <Loaded query={answer}>
        {({ records }) =>
          records.length > 0 ? (
            <LongTable label="Records" items={records} columns={columnsOf(setShown)} keyOf={({ id }) => id} />
          ) : (
            <Empty title={older ? 'None among the records searched so far' : 'No record matches'} />
          )
        }
      </Loaded>
      <Pager label="More records" before={before} older={older}>
        {older && <span class="faint">Searched back to {timeText(new Date(startOfJid(older)).toISOString())}</span>}
      </Pager>
      {shown && <WholeRecord record={shown} onClose={() => setShown(undefined)} />}
    </>
  );
}

export function AuditPage({ query }: { query: URLSearchParams }): JSX.Element {
  const may = useMay();
  return (
    <>
      <PageHeading title="Audit log" />
      {may.isKnown && !may.runner('audit.search') ? (
        <Empty title="Your login may not read the audit log">
          It needs <code>'@audit'</code> in the master's <code>external_auth</code>.
        </Empty>
      ) : (
        <Records query={query} />
      )}
    </>
  );
}
