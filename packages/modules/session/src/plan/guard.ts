import { loadSteps } from '@saltern/changes';
import type { Context, Witness } from '@saltern/engine';
import { UserError } from '@saltern/values';
import { type ByState, openLookout } from './lookout.ts';
import { activeSteps, type Sighting } from './sighting.ts';

interface Guard {
  around(witness: Witness | undefined): Witness;
  /** Gives whether it has stopped a state, whose reaction or `check_cmd` may have hidden that. */
  end(): boolean;
}

function changedInput(seen: Sighting | undefined, now: Sighting): string | undefined {
  const [name] = [...now.inputs].find(([key, digest]) => (seen?.inputs.get(key) ?? digest) !== digest) ?? [];
  return name?.startsWith('template ') ? 'what its template gives' : name;
}

/** Holds a real run to the preview that came just before it: a state that would do something else fails untouched. */
export async function openGuard(context: Context, seen: ByState<Sighting>): Promise<Guard> {
  const lookout = openLookout(context, (await loadSteps()).isSeenThrough, false);
  // The states so far that have changed something or are at it, and those of them that no preview could follow.
  let [acted, actedUnseen, hasStopped] = [0, 0, false];

  function stop(what: string): never {
    hasStopped = true;
    throw new UserError(`The plan is stale: ${what} changed during the run, so this state did nothing`);
  }

  const around: Guard['around'] = (witness) => ({
    async planned(planned, carryOut) {
      const goOn = () => (witness ? witness.planned(planned, carryOut) : carryOut(planned.context));
      if (activeSteps(planned.plan).length === 0 || planned.plan.unmet !== undefined) return goOn();
      const [before, now] = [seen.get(planned), await lookout.sight(planned)];
      const input = changedInput(before, now);
      if (input) stop(input);
      const isAsSeen = before?.effect === now.effect;
      // Guards and programs do not see what a preview pretends, and nothing sees what a command would do.
      const couldNotTell = actedUnseen > 0 || (acted > 0 && (before === undefined || now.isOpaque));
      if (!isAsSeen && !couldNotTell) stop('what it has to do');

      const unseen = Number(now.isOpaque || !isAsSeen);
      [acted, actedUnseen] = [acted + 1, actedUnseen + unseen];
      const result = await goOn();
      // A state that rehearses has a step on every run.
      if (planned.state.rehearse && result.result === true && result.changes.size === 0)
        [acted, actedUnseen] = [acted - 1, actedUnseen - unseen];
      return result;
    },
    ended: witness?.ended?.bind(witness),
  });
  return {
    around,
    end() {
      lookout.end();
      return hasStopped;
    },
  };
}
