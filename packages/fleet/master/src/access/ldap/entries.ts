import { type Entry, escapeFilter, Filter } from 'ldapts';
import { isSameButForCase } from '../names.ts';
import type { Connection } from './connection.ts';
import { firstValueOf } from './names.ts';
import { type LdapOptions, USERNAME } from './options.ts';

/** These differ once the password has changed, or the name has gone to somebody else. */
const MARKS = ['entryUUID', 'nsUniqueId', 'whenCreated', 'pwdChangedTime', 'pwdLastSet', 'krbLastPwdChange'];
const LOCKS = [
  'userAccountControl',
  'accountExpires',
  'nsAccountLock',
  'krbPrincipalExpiration',
  'pwdAccountLockedTime',
];
export const ACCOUNT_ATTRIBUTES = [...MARKS, ...LOCKS];

const AD_DISABLED = 2;
/** Active Directory counts tenths of a microsecond since 1601. */
const msOfAdTime = (time: number): number => time / 10_000 - 11_644_473_600_000;
const msOfLdapTime = (time: string): number =>
  Date.parse(time.replace(/^(.{4})(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6'));

export const filterFor = (template: string, name: string): string =>
  template.replaceAll(USERNAME, () => Filter.escape(name));

/** A server spells an attribute's name as its schema does. */
export const valuesOf = (entry: Entry, attribute: string): string[] =>
  Object.entries(entry).flatMap(([name, values]) =>
    isSameButForCase(name, attribute) ? [values].flat().map(String) : [],
  );

export const credentialOf = (entry: Entry): string => JSON.stringify(MARKS.map((mark) => valuesOf(entry, mark)));

/** By an administrator. A lock after wrong passwords does not count, or anybody could end another's tokens. */
export function isDisabled(entry: Entry, now: number): boolean {
  const [control, adEnd, ipaLock, ipaEnd, lockedAt] = LOCKS.map((lock) => valuesOf(entry, lock)[0]);
  return (
    (Number(control) & AD_DISABLED) !== 0 ||
    (Number(adEnd) > 0 && msOfAdTime(Number(adEnd)) <= now) ||
    ipaLock?.toLowerCase() === 'true' ||
    (ipaEnd !== undefined && msOfLdapTime(ipaEnd) <= now) ||
    lockedAt === '000001010000Z'
  );
}

export async function groupsOf(
  { search }: Connection,
  { groups: { kind, base, filter = '', objectClass, memberAttribute, memberOfAttribute } }: LdapOptions,
  name: string,
  dn: string,
): Promise<string[]> {
  const isUser = (value: string): boolean => isSameButForCase(firstValueOf(value), name);
  if (kind === 'freeipa') {
    const attributes = [memberAttribute, memberOfAttribute];
    const found = await search(base, { filter: filterFor(filter, name), attributes });
    const own = found.filter((entry) => attributes.some((attribute) => valuesOf(entry, attribute).some(isUser)));
    return own.map((entry) => firstValueOf(entry.dn));
  }
  const attribute = kind === 'activedirectory' ? 'member' : memberAttribute;
  // `memberUid` tells capitals apart, and a user's own name does not.
  const members = /^(unique)?member$/i.test(attribute) ? [dn] : [name, name.toLowerCase()];
  const anyMember = members.map((member) => escapeFilter`(${attribute}=${member})`).join('');
  const found = await search(base, {
    filter: `(&(|${anyMember})${escapeFilter`(objectClass=${objectClass})`})`,
    attributes: ['cn', memberOfAttribute],
  });
  // With a class of people for `groupclass`, it is the user's own entry that is found. Its `cn` is no group.
  return found.flatMap((entry) =>
    isSameButForCase(entry.dn, dn)
      ? valuesOf(entry, memberOfAttribute).map(firstValueOf)
      : valuesOf(entry, 'cn').slice(0, 1),
  );
}
