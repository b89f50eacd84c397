import type { ReadContext } from '@saltern/kit';

const byState = new WeakMap<object, Set<string>>();

const stateOf = (context: ReadContext): object | undefined => (context as { state?: object }).state;

/** The packages that the running state has changed, once it has begun to. */
export const touchedBy = (context: ReadContext): ReadonlySet<string> | undefined =>
  byState.get(stateOf(context) ?? context);

/** An undo must tell these from what other states and programs change while the run lasts. */
export function noteTouched(context: ReadContext, names: readonly string[]): void {
  const state = stateOf(context);
  if (state) byState.set(state, new Set([...(byState.get(state) ?? []), ...names]));
}
