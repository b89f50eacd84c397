import { lookupParts, str } from '@saltern/values';
import type { Target, TargetOptions } from '../target.ts';
import { spending } from '../time-limit.ts';
import { globTest } from './patterns.ts';

export function saltclassTarget(pattern: string, { exactPillar, timeLimit }: TargetOptions): Target {
  const fits = exactPillar ? (name: string) => name === pattern : globTest(pattern, timeLimit);
  return {
    matches({ pillar }) {
      if (!pillar) return undefined;
      const classes = lookupParts(pillar, ['__saltclass__', 'classes']);
      return Array.isArray(classes) && spending(timeLimit, () => classes.some((name) => fits(str(name))));
    },
  };
}
