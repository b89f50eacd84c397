import { loadPreview, loadSteps } from '@saltern/changes';
import {
  type Context,
  type Planned,
  type RunOutcome,
  redactorOf,
  type StateResult,
  type Witness,
} from '@saltern/engine';
import { clone, isMapping, type LooseRecord, type Mapping, mapping, mergeInto } from '@saltern/values';
import { ByState, openLookout } from './lookout.ts';
import { activeSteps, digestOfReplaced, type Sighting } from './sighting.ts';

export interface Foreseen extends Sighting {
  readonly replaced: string;
  /** Why it could not be undone. */
  readonly obstacle?: string;
}

export interface Trial {
  readonly results: Mapping;
  readonly seen: ByState<Foreseen>;
}

/** Salt's preview of a new file only names it. */
function withNewFiles(result: StateResult, { plan }: Planned): StateResult {
  if (result.result !== null) return result;
  const changes = clone(result.changes);
  for (const step of activeSteps(plan)) {
    if (step.write && step.preview && step.changes)
      mergeInto(changes, isMapping(step.changes) ? step.changes : mapping(step.changes as LooseRecord));
  }
  return { ...result, changes };
}

/** Templates may change grains and pillar in place. Gives the means to put them back. */
function keep(data: Mapping): () => void {
  const copy = clone(data);
  return () => {
    data.clear();
    for (const [key, value] of copy) data.set(key, value);
  };
}

/** Previews exactly, and leaves the job as it found it, so that a real run may follow. */
export async function tryOut(
  job: Context,
  preview: (context: Context, witness: Witness) => Promise<RunOutcome>,
): Promise<Trial> {
  const [{ openPreview }, { isSeenThrough, obstacleTo }] = await Promise.all([loadPreview(), loadSteps()]);
  // What is there by now stays in common.
  redactorOf(job);
  const restorers = [keep(await job.grains()), keep(await job.pillar())];
  const opts = clone(job.opts).set('test', true);
  const { context, witness, end } = openPreview(job.derive({ isTrial: true, opts }), true);
  const lookout = openLookout(context, isSeenThrough, true);
  const seen = new ByState<Foreseen>();
  try {
    const { results } = await preview(context, {
      async planned(planned, carryOut) {
        const [sighting, replaced] = [await lookout.sight(planned), await digestOfReplaced(planned)];
        seen.set(planned, { ...sighting, replaced, obstacle: sighting.effect && obstacleTo(planned) });
        return withNewFiles(await witness.planned(planned, carryOut), planned);
      },
      ended: witness.ended?.bind(witness),
    });
    return { results, seen };
  } finally {
    lookout.end();
    end();
    for (const restore of restorers) restore();
  }
}
