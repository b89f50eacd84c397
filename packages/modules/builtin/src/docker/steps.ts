import type { Applied, Context, Plan, ReadContext, Step } from '@saltern/kit';
import { type Engine, type EngineReader, engineOf, orWhyDown, readerOf } from './engine.ts';

/** Requests that depend on each other's answers are one step. */
export type EngineStep = Step & { readonly work?: (engine: Engine) => Promise<Applied | undefined> };

export const apply = async ({ work }: EngineStep, context: Context) => work?.(await engineOf(context));

/** Text in place of the facts says that the engine is down. */
export const look = <Facts>(
  context: ReadContext,
  read: (engine: EngineReader) => Promise<Facts>,
): Promise<Facts | string> => readerOf(context).then(read).catch(orWhyDown);

/** An earlier state may install the engine, so only a real run fails for the lack of it. */
export const whileDown = (why: string): Plan => ({ steps: [], would: why, did: why, unmet: why });

/** The engine's JSON is plain data. */
export const asChanges = (data: object): Applied['changes'] => JSON.parse(JSON.stringify(data));
