/** Among a file's names, when only running its `__virtual__` can tell them all. */
export const ANY_NAME = '*';

const MODULE_FILE = /^([^_./][^./]*)(?:\/__init__)?\.py$/;
const DECLARED = /^__virtual(?:name|_aliases)__\s*=(.*)/gm;
const VIRTUAL_FUNCTION = /^def __virtual__\b.*(?:\r?\n(?![^\s#]).*)*/m;
const RETURNED = /\breturn\b(.*)/g;
const REFUSAL = /^\s*\(?\s*(?:False|None)\b/;
const PLAIN = /^(?:[\s(),[\]]|True\b|__virtualname__\b|"[\w-]+"|'[\w-]+')+(?:#.*)?$/;
const QUOTED = /(?<=")[\w-]+(?=")|(?<=')[\w-]+(?=')/g;

/**
 * The modules that a Python file may answer to, by its path within its folder. They are read from its text, so that
 * calling any other module does not start Python. None for a file that is only for importing.
 */
export function namesOfPythonModule(path: string, source: string): string[] {
  const own = MODULE_FILE.exec(path)?.[1];
  if (own === undefined) return [];
  const virtual = VIRTUAL_FUNCTION.exec(source)?.[0] ?? '';
  const expressions = [...source.matchAll(DECLARED), ...virtual.matchAll(RETURNED)]
    .map(([, expression = '']) => expression)
    .filter((expression) => !REFUSAL.test(expression));
  const isPlain = expressions.every((expression) => PLAIN.test(expression) && !/[([]\s*$/.test(expression));
  const quoted = expressions.flatMap((expression) => expression.match(QUOTED) ?? []);
  return [...new Set([own, ...quoted, ...(isPlain ? [] : [ANY_NAME])])];
}
