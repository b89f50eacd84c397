import type { MinionAnswer, MinionDriftAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { Ago, Status } from '../../parts/marks.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { Leaves } from '../../parts/returned.tsx';
import { useRunner } from '../../state/use-query.ts';
import { DRIFT_REFRESH, driftWording } from '../drift.tsx';

function States({ states }: Pick<MinionDriftAnswer, 'states'>): JSX.Element {
  return (
    <div class="returned">
      {states.map(({ id, fun, sls, since_ms, contested, changes }, place) => (
        <details key={place} class="state" open>
          <summary>
            <Status of={driftWording(contested)} /> <strong>{id}</strong> <code>{fun}</code>{' '}
            <span class="faint">
              {sls && `${sls} · `}
              <Ago ms={since_ms} />
            </span>
          </summary>
          {changes && <Leaves leaves={changes} />}
        </details>
      ))}
      {!states[0]?.changes && (
        <p class="faint">
          To see the changes, a login needs the runner <code>drift.list</code> and some right on this minion.
        </p>
      )}
    </div>
  );
}

export function MinionDrift({ minion: { id, connected } }: { minion: MinionAnswer }): JSX.Element {
  const drift = useRunner<MinionDriftAnswer>('overview.minion_drift', { minion: id }, DRIFT_REFRESH);
  return (
    <section class="card panel" aria-label="Drift">
      <header>
        <h2>What a repair would change</h2>
      </header>
      {!connected && <p class="notice doubt">The minion is not connected, so this is its last report.</p>}
      <Loaded query={drift}>
        {({ able, states }) => {
          if (!able) return <Empty title="Unknown">A Salt minion, or one of release 0.1, cannot report drift.</Empty>;
          return states.length > 0 ? <States states={states} /> : <Empty title="No drift reported" />;
        }}
      </Loaded>
    </section>
  );
}
