import { defineFunction } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import * as z from 'zod';
import { type ConnectionArgs, connectionArgs } from './login.ts';
import { type Session, withServer } from './session.ts';

interface ServerFunction<Own extends z.core.$ZodShape> {
  readonly doc: string;
  readonly examples?: readonly string[];
  readonly args?: Own;
  run(session: Session, args: z.output<z.ZodObject<Own>> & ConnectionArgs): Promise<Loose | undefined>;
}

/** A function that also takes the `connection_` arguments, and runs in one session. */
export const defineServerFunction = <Own extends z.core.$ZodShape>({ args, run, ...declared }: ServerFunction<Own>) =>
  defineFunction({
    ...declared,
    args: z.object({ ...args, ...connectionArgs } as z.core.$ZodShape),
    run: (given, context) => withServer(context, given as ConnectionArgs, (session) => run(session, given as never)),
  });
