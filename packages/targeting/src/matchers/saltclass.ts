import { compileGlob, lookupParts, str } from '@saltern/data';
import type { Target } from '../target.ts';

export function saltclassTarget(pattern: string): Target {
  const fits = compileGlob(pattern);
  return {
    matches({ pillar }) {
      const classes = lookupParts(pillar, ['__saltclass__', 'classes']);
      return Array.isArray(classes) && classes.some((name) => fits(str(name)));
    },
  };
}
