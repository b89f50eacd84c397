import { type Condition, type Hold, isStuck, type JobStatus } from '@saltern/client';
import type { Value } from '@saltern/values';
import { withoutKeys } from '../private-keys.ts';
import { mustBeUndoable, runsStates } from '../rollout/safeguards.ts';
import type { JobDriver } from './driver.ts';
import type { JobView, Question } from './questions.ts';
import { type Job, packCourse, unpackCourse } from './records.ts';

type PackedTarget = [minion: string, group: string, Condition, Hold | null, failed: boolean, course: string | null];
type PackedView = [JobStatus, string | null, PackedTarget[], Map<string, number>];

const CANNOT_UNDO =
  'ERROR: The job was not run, as this minion cannot undo a run. It runs Salt or an older Saltern, or its undo_max_runs is 0.';

function packView({ rollout, pids }: JobDriver): PackedView {
  const targets = [...rollout.allTargets()].map((target): PackedTarget => {
    const { minion, group, condition, hold, failed } = target;
    return [minion, group, condition, hold ?? null, failed, packCourse(target) ?? null];
  });
  return [rollout.status, rollout.reason ?? null, targets, pids];
}

export function unpackView(job: Job, answer: Value): JobView {
  const [status, reason, rows, pids] = answer as PackedView;
  const targets = rows.map(([minion, group, condition, hold, failed, course]) => ({
    ...unpackCourse(course),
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
    case 'claimed': {
      const { minion, canUndo } = question;
      if (!canUndo && mustBeUndoable(driver.job.plan) && rollout.target(minion)?.condition === 'offered') {
        const refusal = { type: 'returned', minion, failed: true, interrupted: false, isAsBefore: true } as const;
        driver.handle(refusal, { value: CANNOT_UNDO, retcode: 1 });
      } else driver.handle(question);
      return rollout.target(minion)?.condition === 'running';
    }
    case 'returned': {
      const { minion, retcode, outputter, interrupted, isPreview, isUndone } = question;
      const value = driver.carriesKey ? withoutKeys(question.value) : question.value;
      if (question.isRepeat && rollout.target(minion)?.condition === 'running')
        driver.handle({ type: 'stopped', reason: `${minion} has had it before, so the store was restored` });
      // A list has the reasons why no state ran, such as a stale plan.
      const isAsBefore = isUndone || (Array.isArray(value) && runsStates(driver.job.request));
      const event = {
        type: 'returned',
        minion,
        failed: retcode !== 0,
        interrupted: interrupted ?? false,
        isAsBefore,
      } as const;
      driver.handle(event, { value, retcode, outputter, interrupted, isPreview });
      return true;
    }
    case 'released': {
      const hold = rollout.target(question.minion)?.hold;
      driver.handle(question);
      return isStuck(hold);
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
