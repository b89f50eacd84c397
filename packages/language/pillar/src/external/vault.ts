import {
  absorb,
  clone,
  type Mapping,
  MERGE_STRATEGIES,
  mapping,
  splitWords,
  UserError,
  type Value,
} from '@saltern/values';
import type { Compile } from '../input.ts';
import { SourceOptions } from './options.ts';
import { expandPattern } from './patterns.ts';

const OPTIONS = ['conf', 'nesting_key', 'merge_strategy', 'merge_lists', 'path'];

/** The secrets at the paths of a pattern. One that does not exist gives nothing; any other failure is an error. */
export async function vaultPillar(compile: Compile, written: Value, earlier: Mapping): Promise<Mapping> {
  const options = new SourceOptions(written, OPTIONS, 'by position too');
  const words = splitWords(options.text('path') ?? options.requiredText('conf'));
  if (words.length !== 1) throw new UserError('it takes one path, and its other options as a mapping');
  const asked = options.text('merge_strategy') ?? compile.merging.strategy;
  const strategy = MERGE_STRATEGIES.find((name) => name === asked);
  if (!strategy) throw new UserError(`the option 'merge_strategy' must be one of ${MERGE_STRATEGIES.join(', ')}`);
  const merging = { strategy, mergeLists: options.flag('merge_lists') || compile.merging.mergeLists };
  const { functions } = compile.environmentFor(clone(earlier), compile.files);
  const pillar: Mapping = new Map();
  const pattern = (words[0] as string).replace(/^path=/, '');
  for (const path of expandPattern(pattern, mapping({ minion: compile.id, pillar: earlier }))) {
    const secret = await functions.call('vault.read_secret', [path], mapping({ default: {} }));
    absorb(pillar, clone(secret as Mapping), merging);
  }
  const key = options.text('nesting_key');
  return key ? new Map([[key, pillar]]) : pillar;
}
