import { argsInOrder, type Context, defineFunction } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import type * as z from 'zod';
import { type Node, nodeOf, runasArg } from './ctl.ts';

interface NodeFunction<Own extends z.core.$ZodShape> {
  readonly doc: string;
  readonly examples?: readonly string[];
  readonly args?: Own;
  /** Salt's, where `runas` is not last. */
  readonly order?: string;
  readonly rest?: string;
  run(args: z.output<z.ZodObject<Own>> & { runas?: string }, node: Node, context: Context): Promise<Loose | undefined>;
}

/** A function that also takes `runas`. */
export const defineNodeFunction = <Own extends z.core.$ZodShape>({
  args,
  order,
  run,
  ...declared
}: NodeFunction<Own>) =>
  defineFunction({
    ...declared,
    args: argsInOrder(order ?? `${Object.keys(args ?? {}).join(' ')} runas`, {
      ...args,
      runas: runasArg,
    } as z.core.$ZodShape),
    run: (given, context) => run(given as never, nodeOf(context, given.runas as string | undefined), context),
  });
