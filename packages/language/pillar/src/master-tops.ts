import { adapted, Registry, tableSource } from '@saltern/registry';
import type { TopMatches } from '@saltern/tree';
import { describeError, lookupParts, type Mapping, str, UserError, type Value } from '@saltern/values';
import { externalSources } from './external/sources.ts';
import { beginCompile, isFault, type PillarInput } from './input.ts';
import type { TopsDefinition } from './own-source.ts';
import { parseSaltclassOptions } from './saltclass/options.ts';

type Provider = (input: PillarInput, options: Value, pillar: Mapping) => Promise<Mapping>;

/** The pillar that says the minion's states: its own where it was compiled from the same tree. */
async function pillarWithStates(input: PillarInput, written: Value, pillar: Mapping): Promise<Mapping> {
  const { path } = parseSaltclassOptions(written);
  const trees = externalSources(input.settings).filter(({ kind }) => kind === 'saltclass');
  if (trees.some(({ options }) => parseSaltclassOptions(options).path === path)) {
    if (pillar.has('__saltclass__')) return pillar;
    throw new UserError("The minion's pillar has nothing from saltclass; pillar.items says why");
  }
  const { saltclassPillar } = await import('./saltclass/pillar.ts');
  return saltclassPillar(beginCompile(input), written, new Map());
}

const saltclassTops: Provider = async (...given) => {
  const source = await pillarWithStates(...given);
  const [states, environment] = ['states', 'environment'].map((key) => lookupParts(source, ['__saltclass__', key]));
  return new Map(Array.isArray(states) ? [[environment || 'base', states]] : []);
};

export function topsSources({ own, settings }: Pick<PillarInput, 'own' | 'settings'>): Registry<Provider> {
  const tree = adapted(
    own?.<TopsDefinition>('tops'),
    (definition, name): Provider =>
      async (input, ...given) =>
        (await import('./own-source.ts')).askOwnSource(
          `_tops/${name}`,
          definition.match,
          beginCompile(input),
          ...given,
        ),
  );
  return new Registry('tops', { tree, ours: tableSource(new Map([['saltclass', saltclassTops]])) }, settings);
}

/** The states that `master_tops` gives a minion with this pillar. Throws a `UserError` when it cannot tell. */
export async function masterTops(input: PillarInput, pillar: Mapping): Promise<TopMatches> {
  const tops: TopMatches = new Map();
  for (const [key, options] of input.settings.master_tops) {
    const kind = str(key);
    const provide = topsSources(input).require(kind, `Saltern has no master_tops '${kind}'`);
    const failure = `Failed to load master_tops ${kind}`;
    const found = await provide(input, options, pillar).catch((cause) => {
      throw isFault(cause) ? new UserError(`${failure}: ${describeError(cause)}`, { cause }) : cause;
    });
    for (const [saltenv, states] of found) {
      if (!Array.isArray(states)) throw new UserError(`${failure}: the states of '${str(saltenv)}' are not a list`);
      if (states.length > 0) tops.set(str(saltenv), [...(tops.get(str(saltenv)) ?? []), ...states.map(str)]);
    }
  }
  return tops;
}
