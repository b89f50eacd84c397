import type { ArgumentsSchema } from '@saltern/arguments';
import * as z from 'zod';
import type { FunctionDefinition, StateDefinition } from '../context.ts';
import type { Step } from './plan.ts';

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
