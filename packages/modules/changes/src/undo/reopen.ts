import {
  type ApplyContext,
  bindStateArguments,
  CannotUndo,
  type Chunk,
  type Context,
  hostRunningAs,
  type Reversal,
  type RunningState,
  redactorOf,
  withProvider,
} from '@saltern/engine';
import { isTruthy, str, type Value } from '@saltern/values';
import { type TurnHead, unpackMapping } from '../journal/records.ts';

/** A state of a past run, ready to be taken back. */
export interface Reopened {
  readonly chunk: Chunk;
  readonly context: ApplyContext;
  /** Absent for a state that needs none. */
  reversal(): Promise<
    { readonly way: Reversal<unknown>; readonly args: unknown; readonly context: ApplyContext } | undefined
  >;
}

export function reopen(head: TurnHead, job: Context): Reopened {
  const { id, name, module, fun, sls, saltenv, position, secrets = [] } = head;
  const values = unpackMapping(head.values) as Map<string, Value>;
  const args = new Map(values).set('no_log', head.isHidden);
  const chunk: Chunk = { id, name, module, fun, sls, saltenv, position, args, warnings: [], locate: () => undefined };
  for (const plaintext of secrets) redactorOf(job).add(plaintext);
  const state: RunningState = {
    ...{ id, name: str(values.get('name') ?? name), module, fun, sls, triggers: [], isTriggered: false },
    requisites: () => [],
    dependents: () => [],
    unseal: async (text) => text,
    holdsSecret: () => secrets.length > 0,
    findFunction: (fullName) => job.catalog.findFunction(fullName),
  };
  const ofState = (context: Context): ApplyContext => ({ ...context, origin: 'state', state });
  const base = job.derive({ saltenv });

  async function reversal(): ReturnType<Reopened['reversal']> {
    if (head.before === undefined) return undefined;
    const main = await job.catalog.findState(`${module}.${fun}`);
    const definition = head.isReaction ? main?.onWatch : main;
    if (definition?.reversal === undefined) throw new CannotUndo(`the state ${module}.${fun} is no longer available`);
    const [provider, user] = ['provider', 'runas'].map((key) =>
      Object.hasOwn(definition.args.shape, key) ? null : (values.get(key) ?? null),
    );
    let context = isTruthy(provider) ? withProvider(base, module, provider as Value) : base;
    if (isTruthy(user)) context = context.derive({ host: hostRunningAs(context.host, str(user as Value)) });
    return { way: definition.reversal, args: bindStateArguments(definition, chunk, values), context: ofState(context) };
  }

  return { chunk, context: ofState(base), reversal };
}
