import type { KeyRow, KeyStatus, KeysAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { wheel } from '../api/calls.ts';
import { Choices } from '../parts/choices.tsx';
import { Confirmation } from '../parts/confirmation.tsx';
import { type Column, LongTable, widthOfNames } from '../parts/long-table.tsx';
import { Empty, Loaded } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { TextFilter, textFilterOf } from '../parts/text-filter.tsx';
import { counted } from '../parts/wording.ts';
import { useMay } from '../rights.ts';
import { choiceOf } from '../state/route.ts';
import { useRunner } from '../state/use-query.ts';

type Verb = 'Accept' | 'Reject' | 'Delete';

/** The keys as they were on the screen when the button was pressed, whatever has happened since. */
type Change = { readonly verb: Verb; readonly status: KeyStatus; readonly keys: readonly KeyRow[] };

const STATES: Readonly<Record<KeyStatus, { label: string; list: string; verbs: Verb[]; meaning: string }>> = {
  pending: {
    label: 'Pending',
    list: 'minions_pre',
    verbs: ['Accept', 'Reject', 'Delete'],
    meaning: 'A new minion shows here as soon as it reaches the master.',
  },
  denied: {
    label: 'Denied',
    list: 'minions_denied',
    verbs: ['Accept', 'Delete'],
    meaning: 'A key is denied when it claims an id that belongs to another key.',
  },
  rejected: {
    label: 'Rejected',
    list: 'minions_rejected',
    verbs: ['Accept', 'Delete'],
    meaning: 'A rejected key cannot sign in until it is accepted or deleted.',
  },
  accepted: {
    label: 'Accepted',
    list: 'minions',
    verbs: ['Reject', 'Delete'],
    meaning: 'Only minions with an accepted key get jobs and pillar.',
  },
};
const STATUSES = Object.keys(STATES) as KeyStatus[];

const OUTCOMES: Readonly<Record<Verb, { done: string; warning: string }>> = {
  Accept: { done: 'Accepted', warning: 'Whoever holds an accepted key gets the jobs and the pillar of its id.' },
  Reject: { done: 'Rejected', warning: 'Its minion is signed out, and stays out until you accept or delete the key.' },
  Delete: { done: 'Deleted', warning: 'The master forgets the key. A minion that still runs may ask again.' },
};

const functionOf = (verb: Verb): string => `key.${verb.toLowerCase()}_dict`;

function apply({ verb, status, keys }: Change): Promise<void> {
  return wheel(functionOf(verb), {
    match: { [STATES[status].list]: keys.map(({ id }) => id) },
    fingerprints: Object.fromEntries(keys.map(({ id, fingerprint }) => [id, fingerprint])),
    ...(verb !== 'Delete' && status !== 'pending' && { [`include_${status}`]: true }),
  });
}

const subjectOf = ({ keys }: Change): string =>
  keys.length === 1 ? `the key of ${keys[0]?.id}` : counted(keys.length, 'key');

function Question({ change, onDone, onClose }: { change: Change; onDone(): void; onClose(): void }): JSX.Element {
  const { verb, status, keys } = change;
  return (
    <Confirmation
      title={`${verb} ${subjectOf(change)}?`}
      verb={verb}
      isHarmful={verb !== 'Accept'}
      act={() => apply(change).then(onDone)}
      onClose={onClose}
    >
      <dl class="fingerprints">
        {keys.map(({ id, fingerprint }) => (
          <div key={id}>
            <dt>{id}</dt>
            <dd>{fingerprint}</dd>
          </div>
        ))}
      </dl>
      <p>{OUTCOMES[verb].warning}</p>
      {verb === 'Accept' && (
        <p class="faint">
          Compare with <code>salt-call --local key.finger</code> on the minion.
        </p>
      )}
      {verb === 'Accept' && status === 'denied' && (
        <p class="notice doubt">It replaces the key that has this id now, whose minion is signed out.</p>
      )}
    </Confirmation>
  );
}

function columnsOf(keys: readonly KeyRow[], verbs: readonly Verb[], ask: (change: Change) => void): Column<KeyRow>[] {
  const buttons = (key: KeyRow, tabIndex: number): JSX.Element[] =>
    verbs.map((verb) => (
      <button
        key={verb}
        type="button"
        tabIndex={tabIndex}
        aria-label={`${verb} ${key.id}`}
        onClick={() => ask({ verb, status: key.status, keys: [key] })}
      >
        {verb}
      </button>
    ));
  return [
    {
      title: 'Minion',
      width: widthOfNames(keys.map(({ id }) => id)),
      cell: ({ id }) => (
        <span class="name" title={id}>
          {id}
        </span>
      ),
    },
    {
      title: 'Fingerprint (SHA-256)',
      leastWidth: '45rem',
      cell: ({ fingerprint }) => <code title={fingerprint}>{fingerprint}</code>,
    },
    ...(verbs.length > 0 ? [{ title: 'Actions', width: '14.5rem', cell: buttons }] : []),
  ];
}

export function KeysPage({ query }: { query: URLSearchParams }): JSX.Element {
  const status = choiceOf(query.get('show'), STATUSES) ?? 'pending';
  const answer = useRunner<KeysAnswer>(
    'overview.keys',
    { status },
    { on: /^salt\/(auth|key)$/, everyMs: 10_000, keepsOld: true },
  );
  const [change, setChange] = useState<Change>();
  const [done, setDone] = useState('');
  useLayoutEffect(() => setDone(''), [status]);
  const fits = textFilterOf(query);
  const all = answer.isOutdated ? undefined : answer.data;
  const keys = all?.keys.filter(({ id, fingerprint }) => fits(id, fingerprint)) ?? [];
  const { label, meaning } = STATES[status];
  const may = useMay();
  const verbs = STATES[status].verbs.filter((verb) => may.wheel(functionOf(verb)));

  function onDone(made: Change): void {
    setDone(`${OUTCOMES[made.verb].done} ${subjectOf(made)}.`);
    answer.reload();
  }

  const noKeys = all?.keys.length ? (
    <Empty title="No key matches this filter" />
  ) : (
    <Empty title={`No ${status} keys`}>{meaning}</Empty>
  );

  return (
    <>
      <PageHeading title="Keys">
        <span class="faint" role="status">
          {done}
        </span>
      </PageHeading>
      <div class="toolbar">
        <Choices
          label="Which keys"
          parameter="show"
          current={status}
          choices={STATUSES.map((value) => ({ value, label: STATES[value].label, count: answer.data?.counts[value] }))}
        />
        <TextFilter label="Find an id or fingerprint" />
        {status === 'pending' && verbs.includes('Accept') && keys.length > 1 && (
          <button type="button" onClick={() => setChange({ verb: 'Accept', status, keys })}>
            Accept these {counted(keys.length, 'key')}
          </button>
        )}
      </div>
      <Loaded query={{ ...answer, data: all }}>
        {() =>
          keys.length > 0 ? (
            <LongTable
              label={`${label} keys`}
              items={keys}
              columns={columnsOf(keys, verbs, setChange)}
              keyOf={({ id, fingerprint }) => id + fingerprint}
            />
          ) : (
            noKeys
          )
        }
      </Loaded>
      {change && <Question change={change} onDone={() => onDone(change)} onClose={() => setChange(undefined)} />}
    </>
  );
}
