/** A password that holds a `/` makes the URL unusable, but is a password still, so then all up to the last `@` counts. */
const LOGIN = /\b(?!salt:)(\w+):\/\/([^/]*|[^/[]*:(?!\d+\/).*)@/is;
const NAMES_AN_ACCOUNT = /^(ssh|git|file)$/i;

/**
 * A URL without its login, or with `mark` in that place. A user's name alone can be a token, and so stays only where it
 * is known to name an account, as in `ssh://git@host`.
 */
export function urlWithoutLogin(url: string, mark = ''): string {
  return url.replace(LOGIN, (_all, scheme: string, login: string) => {
    if (!NAMES_AN_ACCOUNT.test(scheme)) return `${scheme}://${mark && `${mark}@`}`;
    return `${scheme}://${login.replace(/:.*/s, () => mark && `:${mark}`)}@`;
  });
}

/** For text that is only read, where losing too much does no harm: each URL loses all up to its last `@`. */
export const textWithoutLogins = (text: string): string =>
  text.includes('@') ? text.replace(/(\w:\/\/)\S*@/g, '$1') : text;
