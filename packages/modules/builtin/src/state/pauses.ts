import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { arg, type Context, defineFunction, type ReadContext } from '@saltern/kit';
import { isMapping, isNumeric, type Mapping, mapping, str, toNumber, type Value } from '@saltern/values';
import * as z from 'zod';
import { changeRecord, readRecord } from './shared-record.ts';

const EVERY_STATE = '__all__';
const POLL_MS = 200;
/** Looking for orders costs more than a quick state does, so having found none holds for this long. */
const CALM_MS = 5;
const MOST_JOBS = 100;

/** By job id, then by state ID: `{}`, `{duration}` or `{kill}`. */
const pathOf = ({ settings }: ReadContext): string => join(settings.sock_dir, 'state-pauses.v1');

function ordersIn(record: Mapping, jid: string): Mapping {
  const orders = record.get(jid);
  return isMapping(orders) ? orders : new Map();
}

function changeOrders(context: Context, jid: string, change: (orders: Mapping) => unknown): Promise<undefined> {
  return changeRecord(pathOf(context), (record): undefined => {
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
  const path = pathOf(context);
  for (const began = performance.now(); ; await sleep(POLL_MS)) {
    const orders = ordersIn(readRecord(path), jid);
    const key = orders.has(id) ? id : EVERY_STATE;
    const order = orders.get(key);
    if (!isMapping(order)) return true;
    const duration = order.get('duration');
    if (order.has('kill') || (isNumeric(duration) && performance.now() - began >= toNumber(duration) * 1000)) {
      await changeOrders(context, jid, (current) => current.delete(key));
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
    if (existsSync(path) && ordersIn(readRecord(path), context.job.jid).size > 0) return waitOutPause(context, id);
    calmUntil = performance.now() + CALM_MS;
    return true;
  };
}

const where = {
  jid: arg.text.describe('The job that is running states.'),
  state_id: arg.text.default(EVERY_STATE).describe('The ID of a state. Without it, whichever state comes next.'),
};

export const pause = defineFunction({
  doc: 'Makes a state run wait before a state, until `state.resume`.',
  args: z.object({ ...where, duration: arg.number.optional().describe('Go on by itself after this many seconds.') }),
  run: ({ jid, state_id, duration }, context) =>
    changeOrders(context, jid, (orders) => orders.set(state_id, mapping({ duration }))),
});

export const resume = defineFunction({
  doc: 'Lifts one pause of a state run or, without an ID, all of them.',
  args: z.object(where),
  run: ({ jid, state_id }, context) =>
    changeOrders(context, jid, (orders) => (state_id === EVERY_STATE ? orders.clear() : orders.delete(state_id))),
});

export const softKill = defineFunction({
  doc: 'Ends a state run before a state. The state that is at work finishes, and the job returns what it has done.',
  args: z.object(where),
  run: ({ jid, state_id }, context) =>
    changeOrders(context, jid, (orders) => orders.set(state_id, mapping({ kill: true }))),
});

export const getPauses = defineFunction({
  doc: 'Returns the pauses and soft kills that are waiting, by job.',
  args: z.object({ jid: where.jid.optional() }),
  run: ({ jid }, context) =>
    new Map([...readRecord(pathOf(context))].filter(([each]) => jid === undefined || str(each) === jid)),
});
