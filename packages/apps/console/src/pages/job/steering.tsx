import type { Counts, JobAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { runner } from '../../api/calls.ts';
import { type Action, Confirmation } from '../../parts/confirmation.tsx';
import { counted, isOver } from '../../parts/wording.ts';
import { addressOf, go } from '../../state/route.ts';

interface Props {
  readonly job: JobAnswer;
  readonly counts: Counts;
  /** The chosen minion, if it keeps a slot that can be freed. */
  readonly holder?: string;
  readonly action: Action;
  onChange(): void;
}

type Question = { readonly title: string; readonly verb: string; readonly text: string; act(): Promise<unknown> };

/** The buttons that fit where a job stands. All but pause and resume ask first, as they cannot be taken back. */
export function Steering({ job, counts, holder, action, onChange }: Props): JSX.Element {
  const { jid, status, batched } = job;
  const [question, setQuestion] = useState<Question>();
  const steer = (verb: string, more = {}): Promise<void> => runner(`batch.${verb}`, { jid, ...more }).then(onChange);
  const { failed = 0, unhealthy = 0, interrupted = 0, not_connected = 0, skipped = 0 } = counts;
  const toRetry = failed + unhealthy + interrupted + not_connected + skipped;
  const canSteer = batched && (status === 'running' || status === 'paused');

  const asking = (label: string, asked: Question): JSX.Element => (
    <button type="button" onClick={() => setQuestion(asked)}>
      {label}
    </button>
  );

  return (
    <div class="buttons">
      {holder !== undefined &&
        !isOver(status) &&
        asking('Release slot', {
          title: `Free the slot of ${holder}?`,
          verb: 'Release',
          text: 'It still counts as failed, and the next minion starts although this one may be working or broken.',
          act: () => steer('release', { minion: holder }),
        })}
      {canSteer && (
        <button
          type="button"
          class={status === 'paused' ? 'primary' : undefined}
          aria-disabled={action.isBusy}
          onClick={() => action.run(() => steer(status === 'paused' ? 'resume' : 'pause'))}
        >
          {status === 'paused' ? 'Resume' : 'Pause'}
        </button>
      )}
      {canSteer &&
        asking('Stop', {
          title: 'Stop this rollout?',
          verb: 'Stop',
          text: 'Minions that are running finish, and those that wait are skipped.',
          act: () => steer('stop'),
        })}
      {batched &&
        isOver(status) &&
        toRetry > 0 &&
        asking('Retry the rest', {
          title: `Run ${job.fun} again on ${counted(toRetry, 'minion')}?`,
          verb: 'Run',
          text: 'A new rollout with the same options starts for the minions that failed or were skipped.',
          act: async () => go(addressOf('rollouts', (await runner<{ jid: string }>('batch.retry', { jid })).jid)),
        })}
      {question && (
        <Confirmation {...question} isHarmful={question.verb === 'Stop'} onClose={() => setQuestion(undefined)}>
          <p>{question.text}</p>
        </Confirmation>
      )}
    </div>
  );
}
