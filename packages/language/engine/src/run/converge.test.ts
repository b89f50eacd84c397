import { mapping, toPlain, UserError } from '@saltern/values';
import { expect, test } from 'vitest';
import * as z from 'zod';
import type { ApplyContext } from '../context.ts';
import { defineState } from '../definitions/define.ts';
import type { Applied, Plan, Step } from '../definitions/plan.ts';
import { converge } from './converge.ts';

interface Scripted extends Step {
  readonly act?: () => Applied;
  readonly rehearsal?: Applied;
}

async function outcomeOf(plan: Partial<Plan<Scripted>>, isPreview: boolean): Promise<unknown[]> {
  const state = defineState({
    doc: 'Follows a script.',
    args: z.object({}),
    inspect: () => undefined,
    plan: (): Plan<Scripted> => ({ steps: [], would: 'would', did: 'did', ...plan }),
    apply: (step) => step.act?.(),
    rehearse: async (step) => step.rehearsal,
  });
  const context = { state: { name: 'x' }, shared: (create) => create() } as ApplyContext;
  const { result, comment, changes } = await converge(state, {}, context, isPreview);
  return [result, comment, toPlain(changes)];
}

const first = { changes: { a: { x: 1 } } };
const breaking = {
  changes: { b: 1 },
  act(): Applied {
    throw new UserError('Disk full');
  },
};

test.each<[string, Partial<Plan<Scripted>>, unknown[], unknown[]]>([
  ['nothing to do', {}, [true, 'would', {}], [true, 'did', {}]],
  ['a refusal', { fails: true }, [false, 'would', {}], [false, 'did', {}]],
  [
    'changes merge at any depth',
    { steps: [first, { changes: { a: { y: 2 } }, preview: { p: 1 } }] },
    [null, 'would', { a: { x: 1 }, p: 1 }],
    [true, 'did', { a: { x: 1, y: 2 } }],
  ],
  [
    'a throw keeps the changes of finished steps',
    { steps: [first, breaking] },
    [null, 'would', { a: { x: 1 }, b: 1 }],
    [false, 'Disk full', { a: { x: 1 } }],
  ],
  [
    'a failed step skips the rest',
    { steps: [{ ...first, act: () => ({ failed: true, comment: 'no' }) }, breaking] },
    [null, 'would', { a: { x: 1 }, b: 1 }],
    [false, 'no', {}],
  ],
  ['something unmet', { unmet: 'no user', steps: [first] }, [null, 'would', { a: { x: 1 } }], [false, 'no user', {}]],
  [
    'a rehearsal that finds nothing',
    { steps: [{ ...first, rehearsal: { comment: 'fine' } }] },
    [true, 'fine', {}],
    [true, 'did', { a: { x: 1 } }],
  ],
])('%s', async (_rule, plan, preview, real) => {
  expect(await outcomeOf(plan, true)).toEqual(preview);
  expect(await outcomeOf(plan, false)).toEqual(real);
});

test('a result is a snapshot', async () => {
  const roles = ['web'];
  const later = (): Applied => ({ changes: { count: roles.push('db') } });
  const [, , changes] = await outcomeOf({ steps: [{ changes: mapping({ roles }) }, { act: later }] }, false);
  expect(changes).toEqual({ roles: ['web'], count: 2 });
});
