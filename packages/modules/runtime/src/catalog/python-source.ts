import { arg } from '@saltern/arguments';
import { ANY_NAME, borrowedSource, KINDS, type KindName, type Source, splitName } from '@saltern/registry';
import * as z from 'zod';
import type { OwnCodeSettings } from './own-code.ts';
import { borrowedPath, type OwnPython, pathsOf } from './own-python.ts';

/** Only Python knows a runner's arguments. No caller can give a keyword that begins with two underscores. */
const takingAnyArguments = () => ({
  doc: '',
  args: z.object({ __args: z.array(arg.value), __kwargs: arg.mapping }),
  rest: '__args',
  keywords: '__kwargs',
});

/**
 * The tree's source for a kind other than functions, states and grains: its TypeScript, then its Python, and with them
 * the borrowed Salt. A definition in Python has every method of its kind, and loads nothing until one is called.
 */
export function withPythonFiles<Definition>(
  scripts: Source<Definition>,
  kind: KindName,
  python: OwnPython,
  settings: OwnCodeSettings,
): Source<Definition> {
  const { hasMembers, definition: { method = '', others = [] } = {} } = KINDS[kind];
  const code = python.codeOf(kind);

  function define(name: string, paths: readonly string[]): Definition {
    const calling =
      (called: string) =>
      (...args: unknown[]) =>
        python.use({ kind, name, paths }, called, args);
    const methods = Object.fromEntries([method, ...others].map((each) => [each, calling(each)]));
    return { ...(hasMembers && takingAnyArguments()), ...methods } as Definition;
  }

  return {
    names: () => [...scripts.names(), ...code.python.flatMap(({ names }) => names.filter((name) => name !== ANY_NAME))],
    find(name) {
      const found = scripts.find(name);
      if (found !== undefined || code.python.length === 0 || scripts.faultOf?.(name) !== undefined) return found;
      const paths = pathsOf(code, [hasMembers ? splitName(name)[0] : name]);
      return paths.length > 0 ? define(name, paths) : undefined;
    },
    faultOf: scripts.faultOf,
    borrowed: borrowedSource(settings, kind, (name, files) =>
      define(
        name,
        files.map((file) => borrowedPath(kind, file)),
      ),
    ),
  };
}
