import { AccessError } from '@saltern/client';
import { repr } from '@saltern/values';
import type { OidcOptions } from './options.ts';

export type Claims = Readonly<Record<string, unknown>>;

export interface Person {
  readonly name: string;
  readonly groups: readonly string[];
}

const refusal = (why: string): AccessError => new AccessError('authentication', why);

/** A claim's name may be a URL, with dots. Otherwise they lead into a mapping, as in `realm_access.roles`. */
export const claimOf = (claims: Claims, name: string): unknown =>
  claims[name] ?? name.split('.').reduce<unknown>((inner, key) => (inner as Claims | undefined)?.[key], claims);

/** By the first of the sources that has each claim. */
export function personIn(
  sources: readonly Claims[],
  { usernameClaim, groupsClaim }: Pick<OidcOptions, 'usernameClaim' | 'groupsClaim'>,
): Person {
  const sourceOf = (claim: string): Claims => sources.find((claims) => claimOf(claims, claim) != null) ?? {};
  const name = claimOf(sourceOf(usernameClaim), usernameClaim);
  if (typeof name !== 'string' || !/^\P{Cc}{1,256}$/u.test(name))
    throw refusal(`The provider gave no name in the claim ${repr(usernameClaim)}`);
  if (usernameClaim === 'email' && String(sourceOf('email').email_verified) !== 'true')
    throw refusal(`The provider has not verified the address ${repr(name)}`);
  const groups = claimOf(sourceOf(groupsClaim), groupsClaim);
  if (
    groups == null &&
    sources.some(({ _claim_names: elsewhere }) => claimOf((elsewhere ?? {}) as Claims, groupsClaim))
  )
    throw refusal(`The provider left out the groups of ${repr(name)}, as it does when they are too many`);
  return { name, groups: [groups].flat().filter((group) => typeof group === 'string') };
}
