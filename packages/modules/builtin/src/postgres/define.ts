import { argsInOrder, type Context, defineFunction, perform, type Steps } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import type * as z from 'zod';
import { type Login, loginArgs, type Server, serverOf } from './psql.ts';
import type { Row } from './sql.ts';

export const LOGIN = 'user host port maintenance_db password runas';

type Shape = z.core.$ZodShape;

interface ServerFunction<Own extends Shape> {
  readonly doc: string;
  readonly examples?: readonly string[];
  readonly args?: Own;
  /** Salt's, where that is not `args` and then the login. */
  readonly order?: string;
  run(args: z.output<z.ZodObject<Own>>, server: Server, context: Context): Promise<Loose | undefined>;
}

/** A function that also takes the arguments of a login. */
export function defineServerFunction<Own extends Shape>({ args, order, run, ...declared }: ServerFunction<Own>) {
  return defineFunction({
    ...declared,
    args: argsInOrder(order ?? `${Object.keys(args ?? {}).join(' ')} ${LOGIN}`, { ...loginArgs, ...args } as Shape),
    run: async (given, context) => run(given as never, await serverOf(context, given as Login), context),
  });
}

/** True once the steps are done. */
export const done = (context: Context, steps: Steps): Promise<true> => perform(context, steps).then(() => true);

/** By the column `key`, the other columns of each row. */
export const byColumn = (key: string, rows: readonly Row[]): Map<string, Map<string, string>> =>
  new Map(rows.map((row) => [row[key] as string, new Map(Object.entries(row).filter(([column]) => column !== key))]));
