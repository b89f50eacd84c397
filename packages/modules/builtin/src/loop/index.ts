import { setTimeout as sleep } from 'node:timers/promises';
import { type ApplyContext, arg, defineState, refused } from '@saltern/kit';
import { isTruthy, type Mapping, mapping, messageOf, str, timerMs, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { OPERATORS } from './operators.ts';

const name = arg.text.describe('The function to call.');
const positional = arg.list(arg.value).default([]).describe('Its positional arguments.');
const keywords = arg.mapping.default(new Map()).describe('Its keyword arguments.');
const period = arg.seconds.default(1).describe('Seconds between two calls.');
const timeout = arg.seconds.default(60).describe('Seconds after which no further call is made.');

/** Tries at least once. */
async function repeat(
  pace: { period: number; timeout: number },
  attempt: () => Promise<boolean>,
): Promise<{ isMet: boolean; attempts: number }> {
  const endMs = performance.now() + pace.timeout * 1000;
  for (let attempts = 1; ; attempts++) {
    if (await attempt()) return { isMet: true, attempts };
    const leftMs = endMs - performance.now();
    await sleep(Math.max(Math.min(timerMs(pace.period * 1000), leftMs), 0));
    if (leftMs <= pace.period * 1000) return { isMet: false, attempts };
  }
}

const until_no_eval = defineState({
  doc: 'Calls a function until it returns what is expected, and fails if it has not by the timeout.',
  examples: [
    `wait-for-the-socket:
  loop.until_no_eval:
    - name: file.file_exists
    - args: [/run/shop.ready]
    - expected: True
    - timeout: 120`,
  ],
  undoable: 'needless',
  args: z.object({
    name,
    expected: arg.of('any value').describe('What the result is compared with.'),
    compare_operator: arg.text
      .default('eq')
      .describe(`One of ${[...OPERATORS.keys()].join(', ')}; or a function, which gets the result and \`expected\`.`),
    timeout,
    period,
    init_wait: arg.seconds.default(0).describe('Seconds to wait before the first call.'),
    args: positional,
    kwargs: keywords,
  }),
  async inspect({ name, compare_operator }, { state }) {
    if (!(await state.findFunction(name))) return `Module.function "${name}" is unavailable.`;
    const isKnown = OPERATORS.has(compare_operator) || (await state.findFunction(compare_operator));
    return isKnown ? undefined : `Invalid operator "${compare_operator}" supplied.`;
  },
  plan: (wait, fault) =>
    fault
      ? refused(fault)
      : {
          steps: [{ wait, changes: {}, touches: [] }],
          would: `Would have waited for "${wait.name}" to produce "${str(wait.expected)}".`,
          did: '',
        },
  async apply({ wait }, { functions }) {
    const { name, args, kwargs, expected, compare_operator } = wait;
    await sleep(timerMs(wait.init_wait * 1000));
    const { isMet, attempts } = await repeat(wait, async () => {
      const result = await functions.call(name, args, kwargs).catch((cause: unknown) => {
        throw new UserError(`Exception occurred while executing ${name}: ${messageOf(cause)}`, { cause });
      });
      const operator = OPERATORS.get(compare_operator);
      return (
        operator?.(result, expected) ?? isTruthy(await functions.call(compare_operator, [result, expected], new Map()))
      );
    });
    return isMet
      ? { comment: `Call provided the expected results in ${attempts} attempts` }
      : { comment: `Call did not produce the expected result after ${attempts} attempts`, failed: true };
  },
});

async function holds(variables: Mapping, context: ApplyContext): Promise<boolean> {
  if (!context.catalog.runPython) throw new UserError('Python cannot run here', { hint: 'Use loop.until_no_eval.' });
  const verdict: Value = await context.catalog.runPython(context, {
    renderer: 'py',
    path: '<condition>',
    source: 'import time\ndef run(): return bool(eval(condition, globals()))\n',
    variables,
    read: async () => undefined,
    onReturn() {},
  });
  return verdict === true;
}

const until = defineState({
  doc: 'Calls a function until a condition in Python holds of its result, and fails if it has not by the timeout.',
  examples: [
    `wait-for-three-workers:
  loop.until:
    - name: ps.pgrep
    - m_args: [worker]
    - condition: len(m_ret or []) >= 3`,
  ],
  undoable: 'needless',
  args: z.object({
    name,
    m_args: positional,
    m_kwargs: keywords,
    condition: arg.text.optional().describe('A Python expression, in which `m_ret` is the result.'),
    period,
    timeout,
  }),
  inspect: ({ name }, { state }) => state.findFunction(name),
  plan(wait, found) {
    if (!found) return refused(`Cannot find module ${wait.name}`);
    if (wait.condition === undefined) return refused('An exit condition must be specified');
    const would = `The execution module ${wait.name} will be run`;
    return { steps: [{ wait, changes: {}, touches: [] }], would, did: `Condition ${wait.condition} was met` };
  },
  async apply({ wait }, context) {
    const { name, m_args, m_kwargs, condition } = wait;
    const { isMet } = await repeat(wait, async () => {
      const m_ret = await context.functions.call(name, m_args, m_kwargs);
      return holds(mapping({ name, m_args, m_kwargs, condition, m_ret }), context);
    });
    return isMet ? {} : { comment: `Timed out while waiting for condition ${condition}`, failed: true };
  },
});

export const states = { until, until_no_eval };
