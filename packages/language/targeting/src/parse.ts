import { didYouMean, UserError } from '@saltern/values';
import { compoundTarget } from './matchers/compound.ts';
import { listTarget } from './matchers/list.ts';
import { nodegroupTarget } from './matchers/nodegroup.ts';
import { SIMPLE_MATCHERS } from './matchers/simple.ts';
import type { Target, TargetOptions } from './target.ts';
import { spending } from './time-limit.ts';

const TARGET_TYPES: readonly string[] = [...SIMPLE_MATCHERS.keys(), 'compound', 'nodegroup'];

/** Parses a target once, to be matched against any number of minions. A broken one is a `UserError`. */
export function parseTarget(expression: string | readonly string[], type: string, options: TargetOptions = {}): Target {
  if (!TARGET_TYPES.includes(type)) {
    const hint = didYouMean(type, TARGET_TYPES) ?? `The types are ${TARGET_TYPES.join(', ')}.`;
    throw new UserError(`Unknown target type '${type}'`, { hint });
  }
  if (type === 'list') return listTarget(expression);
  const group = (name: string): Target => nodegroupTarget(name, { ...options, onPillarPattern: undefined });
  if (type === 'compound') return spending(options.timeLimit, () => compoundTarget(expression, group, options));
  if (typeof expression !== 'string') {
    throw new UserError(`A target of the type '${type}' must be text, not a list`);
  }
  return spending(options.timeLimit, () => SIMPLE_MATCHERS.get(type)?.(expression, options) ?? group(expression));
}
