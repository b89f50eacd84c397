import { ArgumentError } from '@saltern/arguments';
import { type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { ApplyContext } from '../context.ts';
import { unsealed } from '../deferred/unsealed.ts';
import { GUARDS } from '../high/keywords.ts';
import { converge } from './converge.ts';
import { argumentWarnings, bindStateArguments, judgeUnused } from './state-arguments.ts';

/** Calls a state function from within a running state, as Python's `__states__` does, and gives Salt's result. */
export async function callState(
  context: ApplyContext,
  fullName: string,
  positional: readonly Value[],
  kwargs: Mapping,
  isPreview: boolean,
): Promise<Mapping> {
  const [module = '', called = ''] = fullName.split('.');
  const isReaction = called === 'mod_watch';
  const fun = isReaction ? str(kwargs.get('sfun') ?? '') : called;
  if (fun === '') throw new ArgumentError(`${fullName} needs 'sfun', the state function that it reacts for`);
  const found = await context.catalog.findState(`${module}.${fun}`);
  const state = isReaction ? found?.onWatch : found;
  if (state === undefined) throw new UserError(`The state '${fullName}' is not available`);
  const names = Object.keys(state.args.shape).filter((name) => name !== state.keywords);
  const most = isReaction ? 1 : names.length;
  if (positional.length > most) throw new ArgumentError(`${fullName} takes at most ${most} positional arguments`);
  const args = new Map(positional.map((value, index) => [names[index] as string, value]));
  for (const [key, value] of kwargs) {
    if (args.has(str(key))) throw new ArgumentError(`${fullName} got two values for the argument '${str(key)}'`);
    if (!isReaction || key !== 'sfun') args.set(str(key), value);
  }
  for (const [key, value] of args) args.set(key, await unsealed(value, context));

  const { id, sls } = context.state;
  const name = str(args.get('name') ?? id);
  const chunk: Chunk = { id, sls, name, module, fun, args, position: 0, warnings: [], locate: () => undefined };
  const inner: ApplyContext = {
    ...context.derive({ opts: mapping({ test: isPreview }) }),
    state: { ...context.state, name, module, fun, isTriggered: isReaction || context.state.isTriggered },
  };
  const {
    result,
    changes,
    comment,
    fields = [],
    ...outcome
  } = await converge(state, bindStateArguments(state, chunk, args), inner, isPreview, (names) =>
    judgeUnused(state, chunk, names),
  );
  const warnings = [
    ...(outcome.warnings ?? []),
    ...argumentWarnings(state, chunk),
    ...GUARDS.filter((guard) => args.get(guard)).map(
      (guard) => `"${guard}" only works in an SLS, so ${fullName} ignored it.`,
    ),
  ];
  return new Map([...mapping({ name, changes, result, comment, warnings: warnings[0] && warnings }), ...fields]);
}
