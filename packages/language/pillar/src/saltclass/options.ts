import { resolve } from 'node:path';
import { UserError, type Value } from '@saltern/values';
import { SourceOptions } from '../external/options.ts';

export interface SaltclassOptions {
  readonly path: string;
  readonly traversal: 'bfs' | 'dfs';
  readonly defaultClasses: readonly string[];
  readonly strict: boolean;
}

export function parseSaltclassOptions(written: Value): SaltclassOptions {
  const options = new SourceOptions(written, ['path', 'traversal', 'default_classes', 'strict']);
  const traversal = options.text('traversal')?.toLowerCase() ?? 'bfs';
  if (traversal !== 'bfs' && traversal !== 'dfs') throw new UserError("the option 'traversal' must be bfs or dfs");
  return {
    path: resolve(options.text('path') ?? '/srv/saltclass'),
    traversal,
    defaultClasses: options.texts('default_classes'),
    strict: options.flag('strict'),
  };
}
