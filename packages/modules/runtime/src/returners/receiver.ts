import { toJson } from '@saltern/codecs';
import type { Context } from '@saltern/engine';
import { textWithoutKeys } from '@saltern/keys';
import type { LooseRecord } from '@saltern/values';
import type * as z from 'zod';

/** A job's result, or a batch of events. */
export type Records = LooseRecord | LooseRecord[];

/** Where a built-in returner takes records. */
export interface Receiver<Schema extends z.ZodObject = z.ZodObject> {
  readonly doc: string;
  readonly settings: Schema;
  take(records: Records, settings: z.output<Schema>, context: Context): Promise<void>;
}

export const defineReceiver = <Schema extends z.ZodObject>(receiver: Receiver<Schema>): Receiver<Schema> => receiver;

export const TIMEOUT_SECONDS = 10;

/** Printable ASCII alone, so that no text in it can start another record. */
export const jsonLine = (records: Records): string => `${textWithoutKeys(toJson(records))}\n`;
