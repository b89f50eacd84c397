import type { Value } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { ApplyContext, StateDefinition } from '../context.ts';
import type { Plan, Step } from '../definitions/plan.ts';
import type { StateResult } from './result.ts';

/** A state that has looked at the machine and made its plan. */
export interface Planned {
  readonly chunk: Chunk;
  /** For a reaction, the `onWatch` of the chunk's state. */
  readonly state: StateDefinition;
  readonly isReaction: boolean;
  /** Its arguments as they were written, with slots filled and sealed values open. */
  readonly values: ReadonlyMap<string, Value>;
  /** The plaintexts of those sealed values. */
  readonly secrets: readonly string[];
  /** The global argument `undo`. */
  readonly undo?: string | false;
  readonly args: Record<string, unknown>;
  readonly facts: unknown;
  readonly plan: Plan<Step>;
  readonly context: ApplyContext;
}

/** Previews the plan or does its steps, in this context. It never throws. */
export type CarryOut = (context: ApplyContext) => Promise<StateResult>;

/** Follows a run from state to state, as the undo journal and a preview's pretence do. A `prereq`'s trial has none. */
export interface Witness {
  /** A throw fails the state. */
  planned(planned: Planned, carryOut: CarryOut): Promise<StateResult>;
  /** Has the last word on an attempt that got past its guards, whether or not it came to a plan. */
  ended?(result: StateResult, hadPlan: boolean): StateResult;
}
