import type { PillarAnswer, PillarRow } from '@saltern/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { runner } from '../../api/calls.ts';
import { Loaded } from '../../parts/notices.tsx';
import { TextFilter, textFilterOf } from '../../parts/text-filter.tsx';
import { counted } from '../../parts/wording.ts';
import { useMay } from '../../rights.ts';
import { useQuery } from '../../state/use-query.ts';
import { Classes } from './classes.tsx';
import { ValueTable } from './value-table.tsx';

/** An edit has no event, and each look is a compile. */
const EVERY_MS = 20_000;
/** A little more than the master gives a compile. */
const TIMEOUT_MS = 130_000;

function Sources({ from, overrides }: PillarRow): JSX.Element {
  return (
    <>
      {from.map((source) => (
        <div key={source}>{source}</div>
      ))}
      {overrides.map((source) => (
        <div key={source} class="faint">
          overrides {source}
        </div>
      ))}
    </>
  );
}

function Doubts({ errors, differing, is_cached, left_out }: PillarAnswer): JSX.Element {
  return (
    <>
      {errors.length > 0 && (
        <p class="notice bad" role="alert">
          <strong>This pillar does not compile, so no state runs on the minion.</strong> {errors.join('\n')}
        </p>
      )}
      {differing.length > 0 && (
        <p class="notice doubt" role="note">
          <strong>The minion's last compiled pillar differs</strong>, as at <code>{differing.join(', ')}</code>. Targets
          and <code>pillar.get</code> use that until <code>saltutil.refresh_pillar</code>
          {is_cached ? ', and so do state runs while it is cached.' : ' or the next state run.'}
        </p>
      )}
      {left_out > 0 && (
        <p class="notice doubt" role="note">
          There is no room for the last {counted(left_out, 'value')}. <code>salt-run pillar.show_pillar</code> has all.
        </p>
      )}
    </>
  );
}

/** The master sends values only once they are asked for. That is not in the address, so no link puts them on a screen. */
export function Pillar({ id, query }: { id: string; query: URLSearchParams }): JSX.Element {
  const [reveal, setReveal] = useState(false);
  const pillar = useQuery(
    `${id} ${reveal}`,
    (signal) => runner<PillarAnswer>('overview.pillar', { minion: id, reveal }, { signal, timeoutMs: TIMEOUT_MS }),
    { everyMs: EVERY_MS, keepsOld: true },
  );
  const fits = textFilterOf(query);
  const mask = (
    <span class="faint" role="img" aria-label="Masked">
      ••••••
    </span>
  );
  const rowsOf = ({ rows }: PillarAnswer) =>
    rows
      .filter(({ path, text = '', from, overrides }) => fits(path, reveal ? text : '', ...from, ...overrides))
      .map((row) => [row.path, (reveal && row.text) || mask, <Sources key={row.path} {...row} />] as const);
  return (
    <div class="pillar">
      <section class="card panel" aria-label="Pillar">
        <header>
          <h2>Pillar</h2>
          {pillar.data && (
            <span class="faint">compiled at {new Date(pillar.data.compiled_ms).toLocaleTimeString()}</span>
          )}
          <button type="button" onClick={pillar.reload}>
            Compile again
          </button>
          {(reveal || pillar.data?.may_reveal) && (
            <button type="button" onClick={() => setReveal(!reveal)}>
              {reveal ? 'Mask values' : 'Show values'}
            </button>
          )}
          <TextFilter label="Find a key, value or file" />
        </header>
        <Loaded query={pillar}>
          {(data) => (
            <>
              <Doubts {...data} />
              {!data.may_reveal && (
                <p class="notice idle" role="note">
                  To see the values, a login needs <code>pillar.items</code> on this minion, or the runner{' '}
                  <code>pillar.show_pillar</code>.
                </p>
              )}
              <ValueTable titles={['Key', 'Value', 'Set by']} rows={rowsOf(data)} />
            </>
          )}
        </Loaded>
      </section>
      {useMay().runner('saltclass.tree') && <Classes id={id} everyMs={EVERY_MS} />}
    </div>
  );
}
