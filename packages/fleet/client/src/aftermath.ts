import type { TargetUpdate, UndoStage } from './protocol.ts';

// What a rollout's undo and drains have left behind, in the same words for every reader.

const NOT_UNDONE: Partial<Record<UndoStage, string>> = {
  refused: 'the undo was refused',
  failed: 'the undo failed, and may have done a part',
  away: 'not connected',
  silent: 'silent, and may still be running the job',
  unheard: 'silent since the undo began',
  not_drained: 'the drain failed',
  withheld: 'the store was restored',
};

export const whyNotUndone = (undo: UndoStage | undefined): string | undefined => undo && NOT_UNDONE[undo];

/** Those of a job that has ended, each under a heading. */
export function aftermathOf<Minion extends Pick<TargetUpdate, 'undo' | 'isDrained' | 'condition'>>(
  minions: readonly Minion[],
): [heading: string, minions: Minion[]][] {
  const those = (stage: string): Minion[] => minions.filter(({ undo }) => undo === stage);
  const groups: [string, Minion[]][] = [
    ['Not started, as the drain failed', minions.filter(({ condition }) => condition === 'not_drained')],
    ['Undone', those('undone')],
    ['Nothing to undo', those('needless')],
    ...Object.entries(NOT_UNDONE).map(([stage, why]): [string, Minion[]] => [`Not undone (${why})`, those(stage)]),
    ['Still drained', minions.filter(({ isDrained }) => isDrained)],
  ];
  return groups.filter(([, found]) => found.length > 0);
}
