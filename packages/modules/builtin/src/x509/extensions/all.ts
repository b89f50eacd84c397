import { OctetString } from '@peculiar/asn1-schema';
import { Extension } from '@peculiar/asn1-x509';
import { equals, isTruthy, type Mapping, mapping, splitWords, UserError, type Value } from '@saltern/values';
import { BaseBlock } from 'asn1js';
import { bufferOf, encode, hexPairs, orNothing, written } from '../formats/der.ts';
import * as identity from './identity.ts';
import type { ExtensionKind, Parties } from './kind.ts';
import { withoutCritical } from './notation.ts';
import * as revocation from './revocation.ts';
import * as usage from './usage.ts';

const KINDS = new Map<string, ExtensionKind>(Object.entries({ ...usage, ...identity, ...revocation }));

/** In the order in which they are written. */
export const OF_CERTIFICATE = splitWords(`basicConstraints keyUsage extendedKeyUsage subjectKeyIdentifier
  authorityKeyIdentifier issuerAltName authorityInfoAccess subjectAltName crlDistributionPoints certificatePolicies
  policyConstraints inhibitAnyPolicy nameConstraints noCheck tlsfeature nsComment nsCertType`);
/** The others are the CA's to state. */
export const OF_REQUEST = OF_CERTIFICATE.filter((name) => !/^(authority|issuer|crl)/.test(name));
export const OF_LIST = splitWords(`authorityKeyIdentifier authorityInfoAccess cRLNumber deltaCRLIndicator freshestCRL
  issuerAltName issuingDistributionPoint`);
export const OF_LIST_ENTRY = ['certificateIssuer', 'CRLReason', 'invalidityDate'];
/** RFC 5280 forbids these to be critical. */
const NEVER_CRITICAL = /KeyIdentifier|InfoAccess|freshestCRL|cRLNumber/;

export const OLDER_EXTENSION_NAMES: Record<string, string> = Object.fromEntries(
  [...KINDS].flatMap(([name, { olderNames = [] }]) => olderNames.map((older) => [older, name])),
);

const kindOf = ({ extnID }: Extension): [string, ExtensionKind] | [] =>
  [...KINDS].find(([, { oid }]) => oid === extnID) ?? [];

export const nameOfExtension = (extension: Extension): string => kindOf(extension)[0] ?? extension.extnID;

function extensionOf(name: string, given: Value, parties: Parties): Extension {
  const { oid, build } = KINDS.get(name) as ExtensionKind;
  const { isCritical, value } = withoutCritical(given);
  try {
    if (!isTruthy(value) && name !== 'noCheck') throw new UserError('it is empty');
    const built = build(value, parties);
    const extnValue = new OctetString(built instanceof BaseBlock ? written(built) : encode(built));
    return new Extension({ extnID: oid, critical: isCritical && !NEVER_CRITICAL.test(name), extnValue });
  } catch (error) {
    throw error instanceof UserError ? new UserError(`Invalid ${name}: ${error.message}`) : error;
  }
}

/** Those of `names` to which `given` gives a value. */
export const buildExtensions = (names: readonly string[], given: Mapping, parties: Parties = {}): Extension[] =>
  names.flatMap((name) => {
    const value = given.get(name) ?? false;
    return value === false ? [] : [extensionOf(name, value, parties)];
  });

export function describeExtension(extension: Extension): Mapping {
  const der = bufferOf(extension.extnValue.buffer);
  const [, kind] = kindOf(extension);
  return mapping({
    critical: extension.critical,
    ...(orNothing(() => kind?.describe(der)) ?? { value: hexPairs(der) }),
  });
}

/** As in Salt, those of unknown kinds are left out. */
export const describeExtensions = (extensions: readonly Extension[]): Mapping =>
  new Map(extensions.filter((one) => kindOf(one)[0]).map((one) => [nameOfExtension(one), describeExtension(one)]));

type Differences = { added: string[]; changed: string[]; removed: string[] };

/** Nothing if there are none. */
export function differences<T>(
  old: readonly T[],
  wanted: readonly T[],
  nameOf: (one: T) => string,
  isSame: (a: T, b: T) => boolean,
): Differences | undefined {
  const [before, after] = [
    new Map(old.map((one) => [nameOf(one), one])),
    new Map(wanted.map((one) => [nameOf(one), one])),
  ];
  const found = {
    added: [...after.keys()].filter((name) => !before.has(name)),
    changed: [...after]
      .filter(([name, one]) => before.has(name) && !isSame(before.get(name) as T, one))
      .map(([name]) => name),
    removed: [...before.keys()].filter((name) => !after.has(name)),
  };
  return Object.values(found).some((names) => names.length > 0) ? found : undefined;
}

/** By meaning, since another program may have chosen other bytes for the same. */
export const extensionChanges = (old: readonly Extension[], wanted: readonly Extension[]): Differences | undefined =>
  differences(
    old,
    wanted,
    (one) => kindOf(one)[1]?.shownAs ?? nameOfExtension(one),
    (a, b) => equals(describeExtension(a), describeExtension(b)),
  );
