import type { JobAnswer } from '@saltern/overview';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { runner } from '../../api/calls.ts';
import { type Action, Confirmation } from '../../parts/confirmation.tsx';
import { counted, isOver } from '../../parts/wording.ts';
import { useJobRights } from '../../rights.ts';
import { addressOf, go } from '../../state/route.ts';
import { JobLinks } from '../run/job-links.tsx';

interface Props {
  readonly job: JobAnswer;
  /** The chosen minion, if it keeps a slot that can be freed. */
  readonly holder?: string;
  readonly isRetried: boolean;
  readonly action: Action;
  onChange(): void;
}

/** Resume takes the place of Pause, and must not be there for a key that is pressed twice. */
const LEAST_BUSY_MS = 1000;

type Question = { readonly title: string; readonly verb: string; readonly text: string; act(): Promise<unknown> };

/** The buttons that fit where a job stands. All but pause and resume ask first, as they cannot be taken back. */
export function Steering({ job, holder, isRetried, action, onChange }: Props): JSX.Element {
  const { jid, status, batched } = job;
  const [question, setQuestion] = useState<Question>();
  const [pressed, setPressed] = useState('');
  const rights = useJobRights(jid, isOver(status));
  const { may, to_retry: toRetry = 0 } = rights;
  const steer = (verb: string, more = {}): Promise<void> => runner(`batch.${verb}`, { jid, ...more }).then(onChange);
  const canSteer = batched && (status === 'running' || status === 'paused');
  const [toggle, label, busyLabel] =
    status === 'paused' ? (['resume', 'Resume', 'Resuming…'] as const) : (['pause', 'Pause', 'Pausing…'] as const);

  async function onToggle(): Promise<void> {
    setPressed(busyLabel);
    await Promise.all([steer(toggle), new Promise((resolve) => setTimeout(resolve, LEAST_BUSY_MS))]);
  }

  const asking = (text: string, asked: Question): JSX.Element => (
    <button type="button" onClick={() => setQuestion(asked)}>
      {text}
    </button>
  );

  return (
    <div class="buttons">
      <JobLinks jid={jid} rights={rights} isOver={isOver(status)} />
      {holder !== undefined &&
        !isOver(status) &&
        may('release') &&
        asking('Release slot', {
          title: `Free the slot of ${holder}?`,
          verb: 'Release',
          text: 'It still counts as failed, and the next minion starts although this one may be working or broken.',
          act: () => steer('release', { minion: holder }),
        })}
      {canSteer && may(toggle) && (
        <button
          type="button"
          class={status === 'paused' ? 'primary' : undefined}
          aria-disabled={action.isBusy}
          onClick={({ detail }) => detail <= 1 && action.run(onToggle)}
        >
          {action.isBusy ? pressed : label}
        </button>
      )}
      {canSteer &&
        may('stop') &&
        asking('Stop', {
          title: 'Stop this rollout?',
          verb: 'Stop',
          text: 'Minions that are running finish, and those that wait are skipped.',
          act: () => steer('stop'),
        })}
      {batched &&
        isOver(status) &&
        toRetry > 0 &&
        !isRetried &&
        may('retry') &&
        asking('Retry the rest', {
          title: `Run ${job.fun} again on ${counted(toRetry, 'minion')}?`,
          verb: 'Run',
          text: 'A new rollout with the same options starts for the minions that failed, were skipped or were undone.',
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
