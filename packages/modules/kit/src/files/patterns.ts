import { arg } from '@saltern/arguments';
import { compileGlob, compileRegex } from '@saltern/text';

type PathTest = (relativePath: string) => boolean;

export const patternsArg = arg.list(arg.text).default([]);

/** Shell patterns, or regular expressions after `E@`. */
export function matchesAny(patterns: readonly string[]): PathTest {
  const tests = patterns.map((pattern): PathTest => {
    if (!pattern.startsWith('E@')) return compileGlob(pattern);
    const regex = compileRegex(pattern.slice(2));
    return (path) => Boolean(regex.search(path));
  });
  return (path) => tests.some((test) => test(path));
}

/** Everything is included unless a pattern is given, and exclusion wins. */
export function selection(include: readonly string[], exclude: readonly string[]): PathTest {
  const [included, excluded] = [matchesAny(include), matchesAny(exclude)];
  return (path) => (include.length === 0 || included(path)) && !excluded(path);
}
