import { callFunction } from '@saltern/engine';
import type { Call } from '@saltern/jobs';
import {
  type Applied,
  type ApplyContext,
  ArgumentError,
  arg,
  defineState,
  type FunctionDefinition,
  type Module,
  type Plan,
  refused,
  type Step,
  settled,
} from '@saltern/kit';
import { isMapping, type Mapping, messageOf, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { callOf, isFailure, legacyCallOf, summaryOf } from './calls.ts';

interface CallStep extends Step {
  readonly calls: readonly Call[];
  readonly isLegacy: boolean;
}

const args = z.object({
  name: arg.text.describe('In the legacy syntax, the function to call.'),
  kwargs: arg.mapping.describe(
    'Each `module.function` to call, with a list of its arguments. In the legacy syntax, the arguments of `name`.',
  ),
});

const functionsIn = (written: Mapping): string[] => [...written.keys()].map(str).filter((key) => key.includes('.'));

const ignoring = (names: readonly string[], why: string): string[] =>
  names.map((name) => `The argument "${name}" was ignored: ${why}.`);

function planCalls(written: Mapping, known: ReadonlyMap<string, FunctionDefinition | undefined>): Plan<CallStep> {
  const names = [...known.keys()];
  const missing = names.filter((name) => known.get(name) === undefined);
  const plural = (list: readonly string[]): string => (list.length > 1 ? 's' : '');
  if (missing.length > 0) return refused(`Unavailable function${plural(missing)}: ${missing.join(', ')}.`);
  const others = [...written.keys()].map(str).filter((key) => !known.has(key));
  return {
    steps: [{ calls: names.map((name) => callOf(name, written.get(name) ?? null)), isLegacy: false }],
    would: `Function${plural(names)} ${names.join(', ')} to be executed.`,
    did: '',
    warnings: ignoring(others, 'it belongs in the list under a function'),
    fields: { name: names },
  };
}

function planLegacyCall(name: string, written: Mapping, definition: FunctionDefinition | undefined): Plan<CallStep> {
  if (definition === undefined) return refused(`Module function ${name} is not available`);
  const call = legacyCallOf(name, definition, written);
  return {
    steps: [{ calls: [call], isLegacy: true }],
    would: `Module function ${name} is set to execute`,
    did: `Module function ${name} executed`,
    warnings: ignoring(call.unused, `${name} has none of that name`),
  };
}

async function applyLegacyCall({ fun, args, kwargs }: Call, context: ApplyContext): Promise<Applied> {
  try {
    const { value } = await callFunction(context, fun, args, kwargs);
    return { changes: { ret: value }, failed: isFailure(value) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (error instanceof ArgumentError && error.missing.length > 0) {
      return { failed: true, comment: `The following arguments are missing: ${error.missing.join(' ')}` };
    }
    return { failed: true, comment: `Module function ${fun} threw an exception. Exception: ${error.message}` };
  }
}

/** A function that fails does not keep the next from being called. */
async function applyCalls(calls: readonly Call[], context: ApplyContext): Promise<Applied> {
  const changes: Mapping = new Map();
  const [failures, successes]: [string[], string[]] = [[], []];
  for (const { fun, args, kwargs } of calls) {
    try {
      const { value } = await callFunction(context, fun, args, kwargs);
      if (!isFailure(value)) {
        successes.push(`${fun}: ${summaryOf(value, 'Success')}`);
        changes.set(fun, value);
      } else if (isMapping(value)) failures.push(`'${fun}' failed: ${summaryOf(value, '(error message N/A)')}`);
      else failures.push(`'${fun}': ${str(value)}`);
    } catch (error) {
      failures.push(`'${fun}' failed: ${messageOf(error)}`);
    }
  }
  return { changes, comment: [...failures, ...successes].join(', '), failed: failures.length > 0 };
}

const calling = defineState({
  doc: 'Calls execution functions, on every run. It fails when one of them fails or returns False.',
  examples: [
    `publish-addresses:
  module.run:
    - mine.send:
      - network.ip_addrs
      - interface: eth0`,
  ],
  undoable: 'no',
  args,
  keywords: 'kwargs',
  async inspect({ name, kwargs }, context) {
    const named = functionsIn(kwargs);
    const known = new Map<string, FunctionDefinition | undefined>();
    for (const fun of named.length > 0 ? named : [name]) known.set(fun, await context.state.findFunction(fun));
    return known;
  },
  plan: ({ name, kwargs }, known) =>
    functionsIn(kwargs).length > 0 ? planCalls(kwargs, known) : planLegacyCall(name, kwargs, known.get(name)),
  apply: ({ calls, isLegacy }, context) =>
    isLegacy ? applyLegacyCall(calls[0] as Call, context) : applyCalls(calls, context),
});

const wait = defineState({
  doc: 'As `module.run`, but only when a watched state changed.',
  examples: [
    `/etc/facts.conf:
  file.managed:
    - contents: 'rack: 4'

read-facts-again:
  module.wait:
    - saltutil.refresh_grains: []
    - watch:
      - file: /etc/facts.conf`,
  ],
  undoable: 'no',
  args,
  keywords: 'kwargs',
  onWatch: calling,
  inspect: () => undefined,
  plan: () => settled(''),
});

export const states: Module['states'] = { run: calling, wait, watch: wait };
