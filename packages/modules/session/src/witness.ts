import { loadJournal, loadPreview } from '@saltern/changes';
import type { Context, Witness } from '@saltern/engine';

interface Witnessed {
  /** What the states are to run in. */
  readonly context: Context;
  readonly witness?: Witness;
  end(): void | Promise<void>;
}

/** A run that changes nothing loads none of the journal's code. */
function journaled(context: Context): Witnessed {
  let opening: Promise<Witness & Pick<Witnessed, 'end'>> | undefined;
  return {
    context,
    witness: {
      planned(planned, carryOut) {
        if (planned.plan.steps.length === 0) return carryOut(planned.context);
        opening ??= loadJournal().then(({ openJournal }) => openJournal(context));
        return opening.then((journal) => journal.planned(planned, carryOut));
      },
    },
    end: () => opening?.then((journal) => journal.end()),
  };
}

/** A preview runs on a host that pretends, and a real run on one that remembers. An orchestration has neither. */
export async function openWitness(context: Context, isPreview: boolean): Promise<Witnessed> {
  if (context.opts.get('__role') === 'master') return { context, end() {} };
  if (isPreview) return (await loadPreview()).openPreview(context);
  return context.settings.undo_max_runs > 0 || context.job.mustBeUndoable ? journaled(context) : { context, end() {} };
}
