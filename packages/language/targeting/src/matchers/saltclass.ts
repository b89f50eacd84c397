import { lookupParts, type Mapping, str } from '@saltern/values';
import type { Target, TargetOptions } from '../target.ts';
import { spending } from '../time-limit.ts';
import { globTest } from './patterns.ts';
import { termTarget } from './term.ts';

const PATH = ['__saltclass__', 'classes'];

export function saltclassTarget(pattern: string, options: TargetOptions): Target {
  const { exactPillar = false, timeLimit } = options;
  const isWanted = exactPillar ? (name: string) => name === pattern : globTest(pattern, timeLimit);
  const fits = (pillar: Mapping): boolean => {
    const classes = lookupParts(pillar, PATH);
    return Array.isArray(classes) && spending(timeLimit, () => classes.some((name) => isWanted(str(name))));
  };
  const key = `saltclass ${exactPillar} ${pattern}`;
  return termTarget({ source: 'pillar', key, path: PATH, delimiter: ':', fits }, options);
}
