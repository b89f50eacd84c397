import { describeError, isTruthy, type Mapping, messageOf, UserError } from '@saltern/values';
import { located } from '../high/faults.ts';

/** What became of a state. `result` is null when a preview found something to do. */
export interface StateResult {
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Mapping;
  readonly warnings?: readonly string[];
  /** The name with its slots filled, once the state has got that far. */
  readonly name?: string;
  readonly fields?: Mapping;
  /** A preview of steps, though like Salt's it may report no changes for them. */
  readonly wouldChange?: boolean;
}

/** Whether it changed something that other states are to react to. With `skip_req`, a state says that they are not. */
export const setsOffOthers = ({ changes, fields, wouldChange }: StateResult): boolean =>
  (changes.size > 0 || wouldChange === true) && !isTruthy(fields?.get('skip_req'));

export const failed = (comment: string): StateResult => ({ result: false, comment, changes: new Map() });

export const passed = (comment: string, fields?: Mapping): StateResult => ({
  result: true,
  comment,
  changes: new Map(),
  fields,
});

/** The comment of a state that threw. Only a bug, of ours or in a user's module, shows a stack. */
export function commentOn(error: unknown): string {
  if (error instanceof UserError) {
    const { message, hint, place } = error;
    return located(hint ? `${message.replace(/\.$/, '')}. ${hint}` : message, place);
  }
  if (error instanceof Error && 'syscall' in error) return messageOf(error);
  return `An exception occurred in this state: ${describeError(error)}`;
}
