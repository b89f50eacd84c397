import { fields, value } from '@saltern/bus';
import type { Call } from '@saltern/client';
import { pack, unpack } from '@saltern/codecs';
import type { RunHeading, RunRow } from '@saltern/store';
import { messageOf, type Value } from '@saltern/values';
import * as z from 'zod';
import type { Parts } from '../parts.ts';
import { publicCall } from '../private-keys.ts';
import { masterIdOf } from './master-id.ts';

/** A run as its events and the store show it. */
export type Announced = { readonly fun: string; readonly fun_args: readonly Value[]; readonly user: string };

// Both are stored, so fields may only be added, as optional.
const requestSchema = fields({ fun: z.string(), fun_args: z.array(value), user: z.string(), id: z.string() });
const resultSchema = fields({ value, retcode: z.number() });

export type StoredRun = z.output<typeof requestSchema> & { readonly jid: string };
type RunResult = z.output<typeof resultSchema>;

const INTERRUPTED: RunResult = {
  value: 'The run did not finish. [Interrupted]\nIts master stopped first. It may have run in part.',
  retcode: 1,
};

const NOT_KEPT = 'The result was not kept, as job_cache or runner_returns is off';

/** Runners such as `salt.execute` carry another function's call in their arguments. */
function shownCall(call: Call): Call {
  const seals = [...call.args, ...call.kwargs.values()].includes('secret.seal');
  return publicCall(seals ? { ...call, fun: 'secret.seal' } : call);
}

export function announcedOf(kind: string, call: Call, user: string): Announced {
  const { args, kwargs } = shownCall(call);
  return { fun: `${kind}.${call.fun}`, fun_args: kwargs.size > 0 ? [...args, kwargs] : args, user };
}

/** False when the id is taken. */
export async function recordStart(
  { store, cluster, settings }: Parts<'cluster' | 'settings' | 'store'>,
  jid: string,
  run: Announced,
): Promise<boolean> {
  return store.runs.create({ jid, master: cluster.self, request: pack({ ...run, id: await masterIdOf(settings) }) });
}

export async function recordEnd(
  { store, settings }: Parts<'settings' | 'store'>,
  jid: string,
  { value, retcode }: RunResult,
): Promise<void> {
  const isKept = settings.job_cache && settings.runner_returns;
  let result: Uint8Array;
  try {
    result = pack({ value: isKept ? value : NOT_KEPT, retcode });
  } catch (error) {
    result = pack({ value: `The result cannot be stored: ${messageOf(error)}`, retcode });
  }
  await store.runs.finish(jid, result, Date.now());
}

export const runOfRow = ({ jid, request }: RunHeading): StoredRun => ({ jid, ...requestSchema.parse(unpack(request)) });

export const isUnderWay = (row: RunHeading, { cluster }: Parts<'cluster'>): boolean =>
  row.finished_ms === null && cluster.isAlive(row.master);

/** `undefined` while it runs. */
export function resultOfRun(row: RunRow, parts: Parts<'cluster'>): RunResult | undefined {
  if (row.result !== null) return resultSchema.parse(unpack(row.result));
  return isUnderWay(row, parts) ? undefined : INTERRUPTED;
}
