import { UserError } from '@saltern/values';

const FORM = 'postgres://USER:PASSWORD@HOST:PORT/DATABASE';

/** The database's URL as messages give it: without the password, or the options, which can hold one. */
export function publicName(url: string): string {
  const [, scheme, user, server] =
    /^(postgres(?:ql)?:\/\/)(?:([^:/?#]*)(?::[^/?#]*)?@)?([^@?#]*)(?:\?[^@#]*)?$/.exec(url) ?? [];
  if (server === undefined || !URL.canParse(`${scheme}${server}`)) {
    const hint = 'In a user name or password, write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25.';
    throw new UserError(`The store's URL does not have the form ${FORM}`, { hint });
  }
  return `${scheme}${user ? `${user}@` : ''}${server}`;
}
