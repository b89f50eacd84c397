import { unescape as decoded } from 'node:querystring';

export interface Login {
  /** Without the login. */
  readonly url: string;
  readonly user: string;
  /** Missing where the user's name is a token, or where a helper of the user's own knows the password. */
  readonly password?: string;
}

const WITH_LOGIN = /(https?:\/\/)([^/:\s]*)(?::([^/\s]*))?@([^\s#]*)/i;

/** The login of the http or https URL in a text such as `name @ git+https://user:token@host/path`. */
export function loginIn(text: string): Login | undefined {
  const [, scheme, user = '', password, rest] = WITH_LOGIN.exec(text) ?? [];
  if (scheme === undefined) return undefined;
  return { url: scheme + rest, user: decoded(user), password: password && decoded(password) };
}

export const withoutLogin = (text: string): string => text.replace(WITH_LOGIN, '$1$4');

const quoted = (setting: string): string => `'${setting.replace(/['!]/g, "'\\$&'")}'`;

/**
 * The variables by which git, whoever starts it, signs in to each of these servers and to no other.
 * So a password is on no command line, and in no repository's config.
 */
export function gitLoginVariables(given: readonly Login[]): Record<string, string> {
  const logins = given.filter(({ url }) => URL.canParse(url));
  if (logins.length === 0) return {};
  const helper = (scope: string, at: number): string =>
    `credential.${scope}.helper=!f() { printf 'username=%s\\npassword=%s\\n' "$SALTERN_GIT_USER_${at}" "$SALTERN_GIT_PASS_${at}"; }; f`;
  const urls = logins.map(({ url }) => new URL(url));
  const settings = [
    // The user's own helpers would be told the password, and might store it.
    ...urls.flatMap(({ origin }, at) => (logins[at]?.password === undefined ? [] : `credential.${origin}.helper=`)),
    // The first helper that fits answers: a repository's own, and for its submodules any of its server.
    ...urls.map(({ origin, pathname }, at) => helper(origin + pathname.replace(/[@=].*/, ''), at)),
    ...urls.map(({ origin }, at) => helper(origin, at)),
  ];
  const values = logins.flatMap(({ user, password = '' }, at) => [
    [`SALTERN_GIT_USER_${at}`, user],
    [`SALTERN_GIT_PASS_${at}`, password],
  ]);
  return { GIT_CONFIG_PARAMETERS: settings.map(quoted).join(' '), ...Object.fromEntries(values) };
}
