import { UserError } from '@saltern/values';

/** What trying again will not mend, such as a version that no repository has any more. */
export class CannotUndo extends UserError {}

/** Work that waits until every state of the run has been taken back, such as starting a service. */
export type Afterwards = () => Promise<void>;

interface PastChange<Standing> {
  readonly before: Standing;
  /** Right after the state, if its reversal `readsAfter`. */
  readonly after?: Standing;
  /** When the run ended. Absent if it was killed. */
  readonly left?: Standing;
  readonly isForced: boolean;
}

/** How a state that changes more than files is taken back. `Standing` is plain data: records, lists, text, numbers. */
export interface ReversalIn<Looking, Acting, Args, Facts, Standing> {
  /** How what the state manages stands now. It is asked before the steps, when the run ends, and before an undo. */
  read(args: Args, context: Looking): Standing | Promise<Standing>;
  /** Makes it stand as it did. It may be asked again after a kill, and must then do only what is left. */
  restore(
    args: Args,
    change: PastChange<Standing>,
    context: Acting,
    // biome-ignore lint/suspicious/noConfusingVoidType: most have nothing to do afterwards
  ): Promise<Afterwards | void>;
  /** It reads more than the state changes, and needs to know which part that was. */
  readonly readsAfter?: boolean;
  /** Why this change will not be undone, where that is known beforehand. */
  obstacle?(args: Args, facts: Facts): string | undefined;
  /** Whether something else has changed it since the run. Without this, any difference says so. */
  hasMoved?(left: Standing, now: Standing, before: Standing): boolean;
}

const SEEN_THROUGH = Symbol('transparent');

/**
 * Marks an `apply` that acts only through `host.files`, `host.storage` and `changeGrains`. The journal then sees all
 * that it does, and a preview calls it with a host that only pretends.
 */
export const transparent = <Apply extends object>(apply: Apply): Apply =>
  Object.assign(apply, { [SEEN_THROUGH]: true });

export const isTransparent = (apply: object): boolean => SEEN_THROUGH in apply;
