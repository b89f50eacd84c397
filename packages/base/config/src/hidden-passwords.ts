import { LINE_MARK, UserError } from '@saltern/values';

const HIDDEN = '<hidden>';
/** The key or a URL's user, and the rest of its line. In a file that does not parse, nobody knows where the value ends. */
const PASSWORD_LINE =
  /((?:passw(?:or)?d|passphrase|secret|bindpw|[._]pass|token)["']?[ \t]*[:=][ \t]*|:\/\/[\w.%-]*:(?=[^\s/]*@))(\S.*)/gi;

/** Throws an error from reading a file of settings again, without the passwords on the lines that it quotes. */
export function throwWithoutPasswords(error: unknown): never {
  if (!(error instanceof UserError)) throw error;
  const hide = (text: string): string =>
    text.replace(PASSWORD_LINE, (_line, key, rest) => key + HIDDEN + (rest.endsWith(LINE_MARK) ? LINE_MARK : ''));
  const { place, hint } = error;
  const [[, , value = ''] = []] = place?.source?.matchAll(PASSWORD_LINE) ?? [];
  // YAML takes a password that starts with * or ! for an alias or a tag, and names that.
  const message = hide(error.message).replace(/'(\S{2,})'/g, (whole, word) => (value.includes(word) ? HIDDEN : whole));
  throw new UserError(message, { place: place && { ...place, source: place.source && hide(place.source) }, hint });
}
