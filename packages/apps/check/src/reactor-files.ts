import { isMapping, str } from '@saltern/values';
import type { KnownModules } from './known-modules.ts';
import type { Outline } from './outline.ts';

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
export async function checkReactions(outline: Outline, knownModules: KnownModules): Promise<void> {
  for (const { kind, name, place } of reactionsIn(outline)) {
    if (kind === 'runner' || kind === 'wheel') await knownModules.checkOnMaster(kind, name, place);
    else await knownModules.checkFunction(name, place);
  }
}
