import type { JobWords, Names, TrialAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type CallOptions, runner } from '../../api/calls.ts';
import { Problem } from '../../parts/notices.tsx';
import { TargetHint } from '../../parts/target-hint.tsx';
import { counted, numeral } from '../../parts/wording.ts';
import { addressOf, amend, route } from '../../state/route.ts';
import { useDraft } from '../../state/use-draft.ts';
import { type Query, useQuery } from '../../state/use-query.ts';
import { TARGET_FLAGS, targetOf } from './command-line.ts';

const TYPING_MS = 250;
const REFRESH = { on: /^salt\/(minion\/|key$)/, everyMs: 10_000, keepsOld: true };

export interface Target extends Pick<JobWords, 'tgt' | 'tgt_type'> {
  readonly fields: JSX.Element;
}

/** It is kept in the address, unless it comes from a job. */
export function useTarget(from?: JobWords): Target {
  const { query } = route.value;
  const text = useDraft(from?.tgt ?? query.get('target') ?? '');
  const type = useDraft(from?.tgt_type ?? query.get('type') ?? 'compound');
  const keep = (name: string) => (event: { currentTarget: { value: string } }) => {
    (name === 'type' ? type : text).onInput(event);
    if (!from) amend({ [name]: event.currentTarget.value });
  };
  const fields = (
    <div class="toolbar">
      <label class="field wide">
        Target
        <input value={text.value} onInput={keep('target')} placeholder="web* and G@os:Debian" spellcheck={false} />
      </label>
      <select value={type.value} onInput={keep('type')} aria-label="Type of target">
        {Object.keys(TARGET_FLAGS).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </div>
  );
  return { tgt: targetOf(text.value, type.value), tgt_type: type.value, fields };
}

export const tryJob = (job: JobWords, options?: CallOptions): Promise<TrialAnswer> =>
  runner('overview.trial', job, options);

/** What the master would make of a job, asked when typing pauses. */
export function useTrial(job: JobWords): Query<TrialAnswer | undefined> {
  const key = JSON.stringify(job);
  const [asked, setAsked] = useState(key);
  useEffect(() => {
    const timer = setTimeout(() => setAsked(key), TYPING_MS);
    return () => clearTimeout(timer);
  }, [key]);
  async function load(signal: AbortSignal): Promise<TrialAnswer | undefined> {
    const settled: JobWords = JSON.parse(asked);
    return settled.tgt === '' ? undefined : tryJob(settled, { signal });
  }
  const query = useQuery(asked, load, REFRESH);
  return asked === key ? query : { ...query, fault: undefined, isOutdated: true };
}

export const namesText = ({ count, first }: Names): string =>
  `${first.join(', ')}${count > first.length ? ` and ${numeral(count - first.length)} more` : ''}`;

/** What is to be known of the minions that will not simply run a job. */
export function Caveats({ trial: { down, unknown, left_out } }: { trial: TrialAnswer }): JSX.Element {
  return (
    <>
      {down > 0 && <p class="status doubt">{numeral(down)} not connected</p>}
      {unknown.count > 0 && <p class="status doubt">No such minion: {namesText(unknown)}</p>}
      {left_out > 0 && (
        <p class="status doubt">{numeral(left_out)} left out, as the master cannot tell if they match</p>
      )}
    </>
  );
}

export function Matches({ target, trial }: { target: Target; trial: Query<TrialAnswer | undefined> }): JSX.Element {
  const { tgt, tgt_type } = target;
  const { data, fault, isOutdated } = trial;
  const count = data?.matched.count;
  const words =
    count === 0 ? 'No minion matches' : `${counted(count ?? 0, 'minion')} ${count === 1 ? 'matches' : 'match'}`;
  const isCurrent = !isOutdated && !fault;
  return (
    <div class="matches">
      <p role="status">{tgt === '' ? 'Name the minions to run it on.' : isOutdated ? 'Matching…' : !fault && words}</p>
      {isCurrent && data && <Caveats trial={data} />}
      <Problem fault={fault} />
      {!isOutdated && !count && <TargetHint target={tgt} type={tgt_type} />}
      {data && !fault && count !== 0 && (
        <details>
          <summary>Show them</summary>
          <p class="names">{namesText(data.matched)}</p>
          <a href={addressOf('fleet', undefined, { target: tgt, type: tgt_type })} target="_blank" rel="noreferrer">
            Open in the fleet
          </a>
        </details>
      )}
    </div>
  );
}
