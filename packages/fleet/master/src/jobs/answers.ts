import type { Condition, Hold, JobStatus } from '@saltern/client';
import type { Value } from '@saltern/values';
import { withoutKeys } from '../private-keys.ts';
import type { JobDriver } from './driver.ts';
import type { JobView, Question } from './questions.ts';
import type { Job } from './records.ts';

type PackedView = [JobStatus, string | null, [string, string, Condition, Hold | null, boolean][], Map<string, number>];

function packView({ rollout, pids }: JobDriver): PackedView {
  const targets = [...rollout.allTargets()].map(({ minion, group, condition, hold, failed }): PackedView[2][number] => [
    minion,
    group,
    condition,
    hold ?? null,
    failed,
  ]);
  return [rollout.status, rollout.reason ?? null, targets, pids];
}

export function unpackView(job: Job, answer: Value): JobView {
  const [status, reason, rows, pids] = answer as PackedView;
  const targets = rows.map(([minion, group, condition, hold, failed]) => ({
    minion,
    group,
    condition,
    hold: hold ?? undefined,
    failed,
  }));
  return { job, status, reason: reason ?? undefined, targets, pids };
}

function act(driver: JobDriver, question: Question): Value {
  const { rollout } = driver;
  switch (question.type) {
    case 'view':
      return packView(driver);
    case 'claimed':
      driver.handle(question);
      return rollout.target(question.minion)?.condition === 'running';
    case 'returned': {
      const { minion, retcode, outputter, interrupted, isPreview } = question;
      const value = driver.carriesKey ? withoutKeys(question.value) : question.value;
      if (question.isRepeat && rollout.target(minion)?.condition === 'running')
        driver.handle({ type: 'stopped', reason: `${minion} has had it before, so the store was restored` });
      const event = { type: 'returned', minion, failed: retcode !== 0, interrupted: interrupted ?? false } as const;
      driver.handle(event, { value, retcode, outputter, interrupted, isPreview });
      return true;
    }
    case 'released': {
      const hold = rollout.target(question.minion)?.hold;
      driver.handle(question);
      return hold === 'silent' || hold === 'unhealthy';
    }
    default:
      driver.handle(question);
      return true;
  }
}

/** Answers once the store has all that the answer rests on. Undefined when the job turns out to be another master's. */
export async function answerOf(driver: JobDriver, question: Question): Promise<Value | undefined> {
  const answer = act(driver, question);
  return (await driver.confirmed()) ? answer : undefined;
}
