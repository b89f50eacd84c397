import type { ReadContext } from '@saltern/kit';

type Variables = Readonly<Record<string, string | undefined>>;

const isLocale = (name: string): boolean => /^(LANG$|LC_)/.test(name);

/**
 * Commands run with LC_ALL=C, which would outrank a locale that the user gives.
 * Messages stay untranslated either way, since they are parsed.
 */
export function withGivenLocale({ host }: ReadContext, env: Variables = {}): Variables {
  if (!Object.keys(env).some(isLocale)) return env;
  const inherited = Object.keys(host.process.env).filter(isLocale);
  return { ...Object.fromEntries([...inherited, 'LC_ALL'].map((name) => [name, undefined])), LANGUAGE: 'C', ...env };
}
