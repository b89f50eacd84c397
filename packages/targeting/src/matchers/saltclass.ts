import { compileGlob, lookupParts, str } from '@saltern/data';
import type { Target, TargetOptions } from '../target.ts';

export function saltclassTarget(pattern: string, { exactPillar }: TargetOptions): Target {
  const fits = exactPillar ? (name: string) => name === pattern : compileGlob(pattern);
  return {
    matches({ pillar }) {
      const classes = lookupParts(pillar, ['__saltclass__', 'classes']);
      return Array.isArray(classes) && classes.some((name) => fits(str(name)));
    },
  };
}
