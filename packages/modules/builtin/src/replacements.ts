import type { Context, FunctionDefinition, ReadContext } from '@saltern/kit';
import type { Loose, LooseRecord, Value } from '@saltern/values';

/** The functions of a module that the tree, or a borrowed Salt, has in place of ours. */
export interface Replacements {
  readonly functions: ReadonlyMap<string, FunctionDefinition>;
  /** The state's arguments that it does not know itself, which are for the function. */
  readonly forwarded: LooseRecord;
  /** Its context has no replacements, so one that calls our function of the same name does not come back to itself. */
  call(name: string, args?: readonly Loose[], kwargs?: LooseRecord): Promise<Value>;
}

const KEY = Symbol('replacements');

export const withReplacements = <C extends Context>(context: C, replacements: Replacements): C => ({
  ...context,
  [KEY]: replacements,
});

/** Only the states that heed them are ever given any. */
export const replacementsIn = (context: ReadContext): Replacements | undefined =>
  (context as { [KEY]?: Replacements })[KEY];
