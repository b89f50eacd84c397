import type { ArgumentsSchema } from '@saltern/arguments';
import type { Loose } from '@saltern/values';
import * as z from 'zod';
import type { Context } from '../context.ts';

export interface FunctionDefinition<Schema extends ArgumentsSchema = ArgumentsSchema> {
  /** What it does and returns, for `sys.doc` and the reference. */
  readonly doc: string;
  /** Command lines that call it, from `salt`. A test checks the arguments of each. */
  readonly examples?: readonly string[];
  /** The order of the keys is the order of positional arguments. A keyword that is not here is refused. */
  readonly args: Schema;
  /** The argument that collects further positional ones, as a list. Those after it can only be named. */
  readonly rest?: string;
  /** The argument that collects unknown keywords, as a mapping. */
  readonly keywords?: string;
  /** The outputter that shows its result when the user names none. */
  readonly outputter?: string;
  run(args: z.output<Schema>, context: Context): Loose | undefined | Promise<Loose | undefined>;
}

const NO_ARGUMENTS = z.object({});

/** An execution function. It fails by throwing a `UserError`. One that takes no arguments needs no `args`. */
export function defineFunction<Schema extends ArgumentsSchema = typeof NO_ARGUMENTS>(
  definition: Omit<FunctionDefinition<Schema>, 'args'> & { readonly args?: Schema },
): FunctionDefinition<Schema> {
  return (definition.args ? definition : { ...definition, args: NO_ARGUMENTS }) as FunctionDefinition<Schema>;
}
