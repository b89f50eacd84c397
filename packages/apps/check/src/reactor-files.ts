import { isMapping, str } from '@saltern/values';
import type { Outline } from './outline.ts';
import type { Repertoire } from './repertoire.ts';

const REACTION = /^(local|cmd|caller|runner|wheel)\.(\w+\.\w+)$/;

function reactionsIn({ entries }: Outline) {
  return entries.flatMap(({ value, lineAt }) =>
    (isMapping(value) ? [...value.keys()] : [value]).flatMap((key) => {
      const [, kind, name] = REACTION.exec(str(key)) ?? [];
      return kind && name ? { kind, name, place: lineAt(key) } : [];
    }),
  );
}

export const holdsReactions = (outline: Outline): boolean => reactionsIn(outline).length > 0;

/** Checks the functions, runners and wheel functions that a reactor file calls. */
export async function checkReactions(outline: Outline, repertoire: Repertoire): Promise<void> {
  for (const { kind, name, place } of reactionsIn(outline)) {
    if (kind === 'runner' || kind === 'wheel') await repertoire.checkOnMaster(kind, name, place);
    else await repertoire.checkFunction(name, place);
  }
}
