import { call, fields } from '@saltern/bus';
import type { Call } from '@saltern/client';
import { unpack } from '@saltern/codecs';
import { hasPlanExpired, jidAt } from '@saltern/jobs';
import type { PlanHeading } from '@saltern/store';
import { UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import type { Parts } from '../parts.ts';

// It is stored, so fields may only be added, as optional.
const requestSchema = fields({
  user: z.string(),
  call,
  /** Its targets, less the names that no minion had, which no rule covers. */
  minions: z.array(z.string()),
  /** Those of its groups. */
  changing: z.array(z.string()),
});

export type PlanRequest = Omit<z.output<typeof requestSchema>, 'call'> & { readonly call: Call };
export type StoredPlan = PlanRequest & { readonly id: string; readonly appliedBy?: string; readonly jid?: string };

const isExpired = (id: string): boolean => hasPlanExpired(id, jidAt(Date.now()));

const planOfRow = ({ id, request, applied_by, jid }: PlanHeading): StoredPlan => ({
  ...requestSchema.parse(unpack(request)),
  id,
  appliedBy: applied_by ?? undefined,
  jid: jid ?? undefined,
});

export const unexpiredPlans = async (store: Parts<'store'>['store']): Promise<StoredPlan[]> =>
  (await store.plans.all()).filter(({ id }) => !isExpired(id)).map(planOfRow);

export async function requirePlan(id: string, { store }: Parts<'store'>): Promise<StoredPlan & { outcome(): Value }> {
  const row = await store.plans.find(id);
  if (row && !isExpired(id)) return { ...planOfRow(row), outcome: () => unpack(row.outcome) };
  throw new UserError(row ? `The plan ${id} has expired` : `There is no plan ${id}, or it has expired`, {
    hint: 'A plan lasts a day. salt-run plan.list shows those that there are.',
  });
}
