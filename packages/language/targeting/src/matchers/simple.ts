import type { Target, TargetOptions } from '../target.ts';
import { dataTarget } from './data.ts';
import { globTarget, pcreTarget } from './id.ts';
import { ipcidrTarget } from './ipcidr.ts';
import { listTarget } from './list.ts';
import { saltclassTarget } from './saltclass.ts';

type Matcher = (expression: string, options: TargetOptions) => Target;

/** The target types that hold no other target. */
export const SIMPLE_MATCHERS: ReadonlyMap<string, Matcher> = new Map<string, Matcher>([
  ['glob', globTarget],
  ['pcre', pcreTarget],
  ['list', listTarget],
  ['grain', dataTarget('grains', 'glob')],
  ['grain_pcre', dataTarget('grains', 'pcre')],
  ['pillar', dataTarget('pillar', 'glob')],
  ['pillar_pcre', dataTarget('pillar', 'pcre')],
  ['pillar_exact', dataTarget('pillar', 'exact')],
  ['ipcidr', ipcidrTarget],
  ['saltclass', saltclassTarget],
]);
