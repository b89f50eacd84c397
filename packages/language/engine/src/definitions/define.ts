import type { ArgumentsSchema } from '@saltern/arguments';
import * as z from 'zod';
import type { FunctionDefinition, StateDefinition } from '../context.ts';
import type { Step } from './plan.ts';
import { isTransparent } from './reversal.ts';

const NO_ARGUMENTS = z.object({});

/** An execution function. It fails by throwing a `UserError`. One that takes no arguments needs no `args`. */
export function defineFunction<Schema extends ArgumentsSchema = typeof NO_ARGUMENTS>(
  definition: Omit<FunctionDefinition<Schema>, 'args'> & { readonly args?: Schema },
): FunctionDefinition<Schema> {
  return (definition.args ? definition : { ...definition, args: NO_ARGUMENTS }) as FunctionDefinition<Schema>;
}

/** A state function. No part of it sees `test=True`; a `UserError` from any part fails the state with its message. */
export function defineState<Schema extends ArgumentsSchema, Facts, S extends Step = never>(
  definition: StateDefinition<Schema, Facts, S>,
): StateDefinition<Schema, Facts, S> {
  return definition;
}

const UNDO_WORDS = {
  yes: 'It can be undone.',
  partly: 'Some of its changes can be undone. For the others, give it an `undo` command.',
  no: 'It cannot be undone, unless it is given an `undo` command.',
  needless: 'It leaves nothing on the machine to undo.',
};

/** For the docs of a state, if its definition tells. */
export function wordsOnUndo({
  undoable,
  reversal,
  apply,
}: Pick<StateDefinition, 'undoable' | 'reversal' | 'apply'>): string | undefined {
  const derived = reversal ? (reversal.obstacle ? 'partly' : 'yes') : apply && isTransparent(apply) ? 'yes' : undefined;
  const word = undoable ?? derived;
  return word && UNDO_WORDS[word];
}

/** For the docs of a state that reacts to `watch`. */
export function wordsOnWatch({ doc, onWatch }: Pick<StateDefinition, 'doc' | 'onWatch'>): string | undefined {
  if (!onWatch?.doc) return undefined;
  if (onWatch.doc === doc) return 'It also acts when a watched state changes.';
  return `When a watched state changes: ${onWatch.doc.split('\n\n')[0]}`;
}
