import type { Names, PlanChangesAnswer, PlanGroup, PlannedState } from '@saltern/overview';
import type { ComponentChildren, JSX } from 'preact';
import { Status } from '../../parts/marks.tsx';
import { Leaves } from '../../parts/returned.tsx';
import { counted, numeral, type Wording } from '../../parts/wording.ts';
import { addressWith } from '../../state/route.ts';
import { namesText } from '../run/target.tsx';

function Section(props: { minions: Names; standing: Wording; children?: ComponentChildren }): JSX.Element {
  const { minions, standing, children } = props;
  const title = `${counted(minions.count, 'minion')}: ${standing[0].toLowerCase()}`;
  return (
    <section class="card returned" aria-label={title}>
      <h2>
        <Status of={[title, standing[1]]} />
      </h2>
      <p class="names">{namesText(minions)}</p>
      {children}
    </section>
  );
}

function Change({ state: { id, fun, name, comment, changes, obstacle } }: { state: PlannedState }): JSX.Element {
  return (
    <details class="state" open>
      <summary>
        <strong>{id}</strong> <code>{fun}</code>
      </summary>
      {name !== id && <pre class="faint">{name}</pre>}
      {changes.length > 0 ? <Leaves leaves={changes} /> : <p>{comment}</p>}
      {obstacle !== undefined && <p class="notice doubt">Cannot be undone: {obstacle}</p>}
    </details>
  );
}

function Group({ group: { minions, states, unforeseen } }: { group: PlanGroup }): JSX.Element {
  const opaque = states.find((state) => state.opaque);
  return (
    <Section minions={minions} standing={['Would change', 'change']}>
      {states.map((state, place) => (
        <Change key={place} state={state} />
      ))}
      {opaque && (
        <p class="faint">
          No preview sees all that {opaque.fun} {opaque.id} does, so later states may find more to do.
        </p>
      )}
      {unforeseen.length > 0 && <p class="notice doubt">Only the run will tell for: {unforeseen.join(', ')}</p>}
    </Section>
  );
}

/** The minions that would change alike stand together, the largest group first. */
export function Changes({ changes, page }: { changes: PlanChangesAnswer; page: number }): JSX.Element {
  const { groups, group_count, pages, unchanged, failures, failed_count } = changes;
  const unlisted = failures.reduce((left, { minions }) => left - minions.count, failed_count);
  return (
    <>
      {groups.map((group) => (
        <Group key={group.minions.first[0]} group={group} />
      ))}
      {pages > 1 && (
        <nav class="toolbar" aria-label="More groups">
          <span>
            Page {numeral(page)} of {numeral(pages)}, with {counted(group_count, 'group')} in all
          </span>
          {page > 1 && <a href={addressWith({ page: String(page - 1) })}>Previous</a>}
          {page < pages && <a href={addressWith({ page: String(page + 1) })}>Next</a>}
        </nav>
      )}
      {failures.map(({ minions, why }) => (
        <Section key={why} minions={minions} standing={['Left out', 'bad']}>
          <pre>{why}</pre>
        </Section>
      ))}
      {unlisted > 0 && <p class="notice bad">{counted(unlisted, 'more minion')} left out, for other causes.</p>}
      {unchanged.count > 0 && <Section minions={unchanged} standing={['No changes', 'good']} />}
    </>
  );
}
