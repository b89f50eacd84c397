import { pack } from '@saltern/codecs';
import { type Context, isHidden, type Planned, type Witness } from '@saltern/engine';
import { type Loose, messageOf } from '@saltern/values';
import { isHousekeeping, isOnlyFiles, isSeenThrough, obstacleTo } from '../steps.ts';
import { type Doing, Recorder } from './recorder.ts';

/** A state may start a run of its own, which belongs to the same job and so to the same entry of the journal. */
const jobsRecorder = (): { recorder?: Recorder; runs: number } => ({ runs: 0 });

async function doingOf(planned: Planned): Promise<Doing> {
  const { chunk, state, isReaction, values, secrets, undo, args, plan, context } = planned;
  const { id, name, module, fun, sls, saltenv, position } = chunk;
  const command = undo || undefined;
  const reversal = command || isOnlyFiles(planned) ? undefined : state.reversal;
  const readStanding = reversal && (() => reversal.read(args, context));
  let [obstacle, before] = [obstacleTo(planned), undefined as Buffer | undefined];
  try {
    before = readStanding && pack((await readStanding()) as Loose);
  } catch (error) {
    obstacle = `how it stood before could not be read: ${messageOf(error)}`;
  }
  const touches = plan.steps.flatMap((step) => step.touches ?? []);
  const given = command || reversal ? pack(new Map(values)) : undefined;
  return {
    head: {
      id,
      name,
      module,
      fun,
      sls,
      saltenv,
      position,
      isHidden: isHidden(chunk),
      isReaction,
      values: given,
      secrets: secrets.length > 0 ? secrets : undefined,
      command,
      before,
      obstacle,
      touchesFiles: plan.steps.some((step) => step.touches) || undefined,
    },
    touches,
    usesOnlyHost: plan.steps.every((step) => isSeenThrough(step, state)),
    removes: plan.steps.flatMap(({ action }) => (action?.do === 'remove' ? action.path : [])),
    // A state that rehearses, as Python's do, has a step on every run, and most change nothing.
    beginsAtOnce: !isOnlyFiles(planned) && state.rehearse === undefined,
    readStanding: before && readStanding,
    readsAfter: reversal?.readsAfter,
  };
}

/** The witness of a real run. */
export function openJournal(context: Context): Witness & { end(): Promise<void> } {
  const job = context.shared(jobsRecorder);
  job.recorder ??= new Recorder(context, { isStrict: context.job.mustBeUndoable === true });
  job.runs++;
  const { recorder } = job;
  return {
    async planned(planned, carryOut) {
      const { undo, plan } = planned;
      if (undo === false || plan.unmet !== undefined || plan.steps.every(isHousekeeping))
        return carryOut(planned.context);
      return recorder.record(await doingOf(planned), (within) => carryOut(within(planned.context)));
    },
    async end() {
      if (--job.runs > 0) return;
      await recorder.end();
      if (!recorder.isWorthKeeping) job.recorder = undefined;
    },
  };
}
