import type { JobWords, TrialAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ApiFault } from '../../api/http.ts';
import { type Action, Confirmation } from '../../parts/confirmation.tsx';
import { Problem } from '../../parts/notices.tsx';
import { counted, numeral } from '../../parts/wording.ts';
import { addressOf, go } from '../../state/route.ts';
import type { Query } from '../../state/use-query.ts';
import { commandLineOf } from './command-line.ts';
import { send } from './send.ts';
import { Caveats, namesText, tryJob } from './target.tsx';

/** The master may first have to copy the roots. */
export const START_MS = 120_000;

export const addressOfJob = (jid: string, { batch, batch_per }: JobWords['options']): string =>
  addressOf(batch || batch_per ? 'rollouts' : 'jobs', jid);

export interface Start {
  readonly job: JobWords;
  readonly trial: TrialAnswer;
}

const obstacleOf = ({ refusal, matched }: TrialAnswer): string | undefined =>
  refusal ?? (matched.count === 0 ? 'No minion matches this target.' : undefined);

/** Throws unless the master would take the job now. */
export async function admitted(job: JobWords): Promise<Start> {
  const trial = await tryJob(job);
  const obstacle = obstacleOf(trial);
  if (obstacle) throw new ApiFault('refused', obstacle);
  return { job, trial };
}

async function start({ job, trial }: Start): Promise<void> {
  if ((await admitted(job)).trial.digest !== trial.digest)
    throw new ApiFault(
      'refused',
      'The target matches other minions by now, so nothing was started. Cancel, and look again.',
    );
  const { words, options, ...call } = job;
  const { jid } = await send<{ jid?: string }>({ ...options, ...call, client: 'local_async' }, words, START_MS);
  if (!jid) throw new ApiFault('refused', 'No minion could be given the job.');
  go(addressOfJob(jid, options));
}

interface SubmitProps {
  readonly label: string;
  readonly trial: Query<TrialAnswer | undefined>;
  readonly action: Action;
  readonly isWhole: boolean;
}

/** A form's button, under the reason why it cannot be pressed or has not worked. */
export function Submit({ label, trial: { data, isOutdated }, action, isWhole }: SubmitProps): JSX.Element {
  const current = isOutdated ? undefined : data;
  return (
    <>
      {current?.refusal ? (
        <p class="notice bad" role="alert">
          {current.refusal}
        </p>
      ) : (
        <Problem fault={action.fault} />
      )}
      <button
        type="submit"
        class="primary"
        disabled={!isWhole || Boolean(current && obstacleOf(current))}
        aria-disabled={action.isBusy || undefined}
      >
        {label}
      </button>
    </>
  );
}

export function StartQuestion({ asked, onClose }: { asked: Start; onClose(): void }): JSX.Element {
  const { job, trial } = asked;
  const { matched, subset, down } = trial;
  const some = subset === undefined ? '' : `${numeral(Math.min(subset, matched.count - down))} of `;
  return (
    <Confirmation
      title={`Run ${job.fun} on ${some}${counted(matched.count, 'minion')}?`}
      verb="Run"
      act={() => start(asked)}
      onClose={onClose}
    >
      <p class="names">{namesText(matched)}</p>
      <Caveats trial={trial} />
      <pre class="command">{commandLineOf(job) ?? [job.fun, ...job.words].join('\n')}</pre>
    </Confirmation>
  );
}

export function CommandLine({ line }: { line: string }): JSX.Element {
  const [copied, setCopied] = useState<string>();
  async function copy({ currentTarget }: { currentTarget: HTMLElement }): Promise<void> {
    // Without TLS a page may have no clipboard. The line is then selected, to be copied by hand.
    getSelection()?.selectAllChildren(currentTarget.previousElementSibling as Element);
    await navigator.clipboard?.writeText(line).then(
      () => setCopied(line),
      () => {},
    );
  }
  return (
    <section class="command-line" aria-label="Command line">
      <pre class="command">{line}</pre>
      <button type="button" onClick={copy}>
        {copied === line ? 'Copied' : 'Copy'}
      </button>
    </section>
  );
}
