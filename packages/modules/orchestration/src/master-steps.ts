import type { Call } from '@saltern/jobs';
import { arg, defineState, type StateDefinition } from '@saltern/kit';
import { describeError, isMapping, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { type CallOutcome, masterOf } from './master.ts';

/** Salt's runners say by an entry `Error` that they found nothing to work on. */
const succeeded = ({ success, value }: CallOutcome): boolean => success && !(isMapping(value) && value.has('Error'));

function callStep(kind: 'runner' | 'wheel', noun: string, example: string): StateDefinition {
  return defineState({
    doc: `In an orchestration, calls a ${kind} function on the master.`,
    examples: [example],
    undoable: 'no',
    args: z.object({
      name: arg.text.describe('The function.'),
      arg: arg.list(arg.value).default([]).describe('Its positional arguments.'),
      kwarg: arg.mapping.default(new Map()).describe('Its keyword arguments.'),
      saltenv: arg.text.optional().describe('Passed on to it.'),
      asynchronous: arg.flag.default(false).describe('Starts it, and does not wait.'),
      kwargs: arg.mapping.describe('Any other argument is a keyword of the function too.'),
    }),
    keywords: 'kwargs',
    inspect: () => undefined,
    plan({ name: fun, arg: args, kwarg, kwargs, saltenv, asynchronous: isAsync }) {
      const call = { fun, args, kwargs: new Map([...mapping({ saltenv }), ...kwarg, ...kwargs]) };
      return {
        steps: [{ call, isAsync, changes: {} }],
        would: `${noun} function '${fun}' would be executed.`,
        did: '',
      };
    },
    async apply({ call, isAsync }, context) {
      const outcome = await masterOf(context).call(kind, call, { isAsync });
      const fields = { __jid__: outcome.jid };
      const subject = `${noun} function '${call.fun}'`;
      if (isAsync) return { fields, changes: { jid: outcome.jid }, comment: `${subject} started.` };
      const failed = !succeeded(outcome);
      return {
        fields,
        failed,
        changes: { return: outcome.value },
        comment: `${subject} ${failed ? 'failed' : 'executed'}.`,
      };
    },
  });
}

export const runnerStep = callStep('runner', 'Runner', 'fileserver.update:\n  salt.runner: []');
export const wheelStep = callStep(
  'wheel',
  'Wheel',
  'forget-web9:\n  salt.wheel:\n    - name: key.delete\n    - match: web9',
);

/** An entry of `runners`, which is written as a mapping or as a list of mappings. */
function runnerCallOf(label: string, written: Value): Call {
  const parts = [written ?? []].flat();
  const given: Mapping = new Map(parts.filter(isMapping).flatMap((part) => [...part]));
  const unknown = [...given.keys()].find((key) => key !== 'name' && key !== 'arg' && key !== 'kwarg');
  const kwargs = given.get('kwarg') ?? new Map();
  if (!parts.every(isMapping) || unknown !== undefined || !isMapping(kwargs))
    throw new UserError(`The runner '${label}' takes only a name, a list as arg and a mapping as kwarg`);
  return { fun: str(given.get('name') ?? label), args: [given.get('arg') ?? []].flat(), kwargs };
}

function failureOf(error: unknown): CallOutcome {
  if (error instanceof UserError) return { value: describeError(error), success: false };
  throw error;
}

export const parallelRunnersStep = defineState({
  doc: 'In an orchestration, calls several runners at once, and waits for them all.',
  examples: [
    `survey:
  salt.parallel_runners:
    - runners:
        connected: {name: manage.up}
        busy: {name: jobs.active}`,
  ],
  undoable: 'no',
  args: z.object({
    name: arg.text.describe('Any name for the step.'),
    runners: arg.mapping.describe('Under a label each, the `name` of a runner, with its `arg` and `kwarg`.'),
  }),
  inspect: () => undefined,
  plan({ runners }) {
    const calls = [...runners].map(([label, written]) => [str(label), runnerCallOf(str(label), written)] as const);
    const would = `Runners ${calls.map(([label]) => label).join(', ')} would be executed.`;
    return { steps: [{ calls, changes: {} }], would, did: 'All runner functions executed successfully.' };
  },
  async apply({ calls }, context) {
    const master = masterOf(context);
    const outcomes = await Promise.all(
      calls.map(async ([label, call]) => ({ label, ...(await master.call('runner', call).catch(failureOf)) })),
    );
    const shown = outcomes.map(({ label, ...each }): [Value, Value] => [
      label,
      mapping({ jid: each.jid, return: each.value, success: succeeded(each) }),
    ]);
    const changes = { ret: new Map(shown) };
    const failures = outcomes.filter((each) => !succeeded(each)).map(({ label }) => label);
    if (failures.length === 0) return { changes };
    return { changes, failed: true, comment: `Runner${failures.length > 1 ? 's' : ''} ${failures.join(', ')} failed.` };
  },
});
