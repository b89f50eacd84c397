import type { TopMatches } from '@saltern/tree';
import { describeError, lookupParts, type Mapping, str, UserError, type Value } from '@saltern/values';
import { externalSources } from './external/sources.ts';
import { beginCompile, isFault, type PillarInput } from './input.ts';
import { parseSaltclassOptions } from './saltclass/options.ts';

export const MASTER_TOPS_KINDS: readonly string[] = ['saltclass'];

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

/** The states that `master_tops` gives a minion with this pillar. Throws a `UserError` when it cannot tell. */
export async function masterTops(input: PillarInput, pillar: Mapping): Promise<TopMatches> {
  const tops: TopMatches = new Map();
  for (const [kind, written] of input.settings.master_tops) {
    if (!MASTER_TOPS_KINDS.includes(str(kind))) {
      throw new UserError(`Saltern has no master_tops '${str(kind)}'`, { hint: 'The only kind is saltclass.' });
    }
    const source = await pillarWithStates(input, written, pillar).catch((cause) => {
      throw isFault(cause)
        ? new UserError(`Failed to load master_tops saltclass: ${describeError(cause)}`, { cause })
        : cause;
    });
    const [states, environment] = ['states', 'environment'].map((key) => lookupParts(source, ['__saltclass__', key]));
    if (Array.isArray(states) && states.length > 0) tops.set(str(environment || 'base'), states.map(str));
  }
  return tops;
}
