import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context, ReadContext } from '@saltern/engine';
import { isMapping, isNumeric, type Mapping, toNumber, type Value } from '@saltern/values';
import { changeRecord, readRecord } from './shared-record.ts';

export const EVERY_STATE = '__all__';
const POLL_MS = 200;
/** Looking for orders costs more than a quick state does, so having found none holds for this long. */
const CALM_MS = 5;
const MOST_JOBS = 100;

const pathOf = ({ settings }: ReadContext): string => join(settings.sock_dir, 'state-pauses.v1');

/** By job id, then by state ID: `{}`, `{duration}` or `{kill}`. */
export const readPauses = (context: ReadContext): Mapping => readRecord(context.host.storage, pathOf(context));

function ordersIn(record: Mapping, jid: string): Mapping {
  const orders = record.get(jid);
  return isMapping(orders) ? orders : new Map();
}

export function changePauses(context: Context, jid: string, change: (orders: Mapping) => unknown): Promise<undefined> {
  return changeRecord(context.host.storage, pathOf(context), (record): undefined => {
    const orders = ordersIn(record, jid);
    change(orders);
    if (orders.size > 0) record.set(jid, orders);
    else record.delete(jid);
    // An order for a state that its job never reached would stay for ever.
    if (record.size > MOST_JOBS) record.delete(record.keys().next().value as Value);
  });
}

async function waitOutPause(context: Context, id: string): Promise<boolean> {
  const { jid } = context.job;
  for (const began = performance.now(); ; await sleep(POLL_MS)) {
    const orders = ordersIn(readPauses(context), jid);
    const key = orders.has(id) ? id : EVERY_STATE;
    const order = orders.get(key);
    if (!isMapping(order)) return true;
    const duration = order.get('duration');
    if (order.has('kill') || (isNumeric(duration) && performance.now() - began >= toNumber(duration) * 1000)) {
      await changePauses(context, jid, (current) => current.delete(key));
      return !order.has('kill');
    }
  }
}

/** Waits for as long as this job is paused at a state, and gives false when the job is to end there. */
export function pauseGate(context: Context): (id: string) => boolean | Promise<boolean> {
  const path = pathOf(context);
  let calmUntil = 0;
  return (id) => {
    if (performance.now() < calmUntil) return true;
    if (context.host.storage.has(path) && ordersIn(readPauses(context), context.job.jid).size > 0)
      return waitOutPause(context, id);
    calmUntil = performance.now() + CALM_MS;
    return true;
  };
}
