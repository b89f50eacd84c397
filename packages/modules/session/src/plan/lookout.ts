import type { Chunk, Context, Planned, RunningState } from '@saltern/engine';
import { foresightOf } from '@saltern/kit';
import { sha256 } from './digest.ts';
import { type Sighting, type StepTest, sight } from './sighting.ts';

/** Something for each state of a run, and apart from that for its reaction to `watch` or `listen`. */
export class ByState<T> {
  readonly own = new Map<Chunk, T>();
  readonly reactions = new Map<Chunk, T>();

  get({ chunk, isReaction }: Planned): T | undefined {
    return (isReaction ? this.reactions : this.own).get(chunk);
  }

  set({ chunk, isReaction }: Planned, value: T): void {
    (isReaction ? this.reactions : this.own).set(chunk, value);
  }
}

/** Follows the templates that the states of this context render, until `end`. */
export function openLookout(
  context: Context,
  isSeenThrough: StepTest,
  showsNewFiles: boolean,
): { sight(planned: Planned): Promise<Sighting>; end(): void } {
  const byState = new WeakMap<RunningState, Map<string, string>>();
  function renderedBy(state: RunningState): Map<string, string> {
    const rendered = byState.get(state) ?? new Map<string, string>();
    byState.set(state, rendered);
    return rendered;
  }
  const foresight = foresightOf(context);
  foresight.showsNewFiles = showsNewFiles;
  foresight.onRendered = (state, template, text) => renderedBy(state).set(`template ${sha256(template)}`, sha256(text));
  return {
    sight: (planned) => sight(planned, renderedBy(planned.context.state), isSeenThrough),
    end: () => void Object.assign(foresight, { showsNewFiles: undefined, onRendered: undefined }),
  };
}
