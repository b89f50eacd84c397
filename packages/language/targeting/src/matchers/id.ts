import { isGlob } from '@saltern/text';
import type { Target, TargetOptions } from '../target.ts';
import { spending } from '../time-limit.ts';
import { globTest, startTest } from './patterns.ts';

export function globTarget(pattern: string, { timeLimit }: TargetOptions): Target {
  const fits = globTest(pattern, timeLimit);
  return { only: isGlob(pattern) ? undefined : pattern, matches: ({ id }) => spending(timeLimit, () => fits(id)) };
}

export function pcreTarget(pattern: string, { timeLimit }: TargetOptions): Target {
  const fits = startTest(pattern, false, timeLimit);
  return { matches: ({ id }) => spending(timeLimit, () => fits(id)) };
}
