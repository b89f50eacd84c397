import { resolve } from 'node:path';
import type { CompiledMinion, State, WrittenFile } from '@saltern/impact';
import { isTruthy } from '@saltern/values';
import type { Entry } from '../format/entry.ts';

/** What one state does to one path. */
export interface Write {
  readonly state: State;
  readonly path: string;
  /** Only where the tree gives the whole text. */
  readonly file?: WrittenFile;
  /** It sets only such things as the owner, the mode and the time. */
  readonly keepsText: boolean;
}

const EDITS_ITS_NAME = /^(file|ini|xml|augeas)$/;
const WRITES_NOTHING = /^file\.(accumulated|cached|exists|missing|not_cached|retention_schedule|tidied)$/;

/** A path that no state could have would be absent from every tree. */
export const pathIn = (entry: Entry, written: string): string =>
  /^[/*]/.test(written)
    ? written.replace(/^\/.*/s, (path) => resolve(path))
    : entry.refuse(`"${written}" is no absolute path`);

function keepsText({ chunk: { fun, args } }: State): boolean {
  return fun === 'managed' ? !isTruthy(args.get('source')) : /^(touch|directory|recurse)$/.test(fun);
}

/** In the order of a run. */
export function writesOf({ highstate, filesOf }: CompiledMinion): Write[] {
  const inTurn = highstate.states.toSorted((one, other) => one.turn - other.turn);
  return inTurn.flatMap((state): Write[] => {
    const { module, fun, name } = state.chunk;
    const files = filesOf(state).map((file) => ({ state, path: resolve('/', file.path), file, keepsText: false }));
    if (files.length > 0 || !EDITS_ITS_NAME.test(module) || WRITES_NOTHING.test(`${module}.${fun}`)) return files;
    return [{ state, path: resolve('/', name), keepsText: keepsText(state) }];
  });
}
