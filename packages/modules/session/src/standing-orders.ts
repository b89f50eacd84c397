import type { ReadContext, StateIdentity } from '@saltern/engine';
import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';

// What a minion's grains and pillar lay down for every one of its state runs.

/** The keys of pillar that are read here. */
export const ORDER_KEYS = ['test', 'global_state_conditions', 'master'];

/** As `config.get` looks: in the grains, the pillar, and the master's config that `pillar_opts` puts there. */
function valuesOf(key: string, grains: Mapping, pillar: Mapping): (Value | undefined)[] {
  const master = pillar.get('master');
  return [grains.get(key), pillar.get(key), isMapping(master) ? master.get(key) : undefined];
}

/** Whether runs only preview. Data that merely has the name `test` says nothing. */
export const isFrozen = (grains: Mapping, pillar: Mapping): boolean =>
  valuesOf('test', grains, pillar).find((value) => typeof value === 'boolean') === true;

type StateTest = (state: Pick<StateIdentity, 'module' | 'fun'>) => Promise<boolean>;

/** Tells whether `global_state_conditions` let a state be called. `undefined` where there are none. */
export async function globalConditions(context: ReadContext, pillar: Mapping): Promise<StateTest | undefined> {
  const { id, nodegroups, global_state_conditions: configured } = context.settings;
  const others = valuesOf('global_state_conditions', await context.grains(), pillar);
  const table = configured.size > 0 ? configured : others.find((value) => value !== undefined && value !== null);
  if (table === undefined) return undefined;
  if (!(table instanceof Map)) throw new UserError('global_state_conditions must map states to lists of targets');
  const { parseTarget } = await import('@saltern/targeting');
  return async ({ module, fun }) => {
    const targets = ['*', module, `${module}.${fun}`].flatMap((key): Value => table.get(key) ?? []);
    if (targets.length === 0) return true;
    const subject = { id, grains: await context.grains(), pillar: await context.pillar() };
    return targets.some((target) => parseTarget(str(target), 'compound', { nodegroups }).matches(subject));
  };
}
