import { BitString } from '@peculiar/asn1-schema';
import * as x from '@peculiar/asn1-x509';
import { isMapping, type Loose, str, UserError, type Value } from '@saltern/values';
import { IA5String, Null } from 'asn1js';
import {
  arrayBufferOf,
  checkedOid,
  decode,
  encode,
  integerBytes,
  integerOf,
  nodeOf,
  numberIn,
  partsOf,
  sequence,
  whole,
  written,
} from '../formats/der.ts';
import type { ExtensionKind } from './kind.ts';
import {
  bitsOf,
  countOf,
  flagOf,
  generalNames,
  generalNameTexts,
  knownWord,
  listOf,
  namesOfBits,
  pairsOf,
  settingsOf,
} from './notation.ts';

// The extensions that say what a certificate may be used for.

const KEY_USAGES = [
  'digitalSignature',
  'nonRepudiation',
  'keyEncipherment',
  'dataEncipherment',
  'keyAgreement',
  'keyCertSign',
  'cRLSign',
  'encipherOnly',
  'decipherOnly',
];
const NETSCAPE_TYPES = ['client', 'server', 'email', 'objsign', 'reserved', 'sslCA', 'emailCA', 'objCA'];
const PURPOSES = new Map(
  Object.entries({
    serverAuth: '1.3.6.1.5.5.7.3.1',
    clientAuth: '1.3.6.1.5.5.7.3.2',
    codeSigning: '1.3.6.1.5.5.7.3.3',
    emailProtection: '1.3.6.1.5.5.7.3.4',
    timeStamping: '1.3.6.1.5.5.7.3.8',
    OCSPSigning: '1.3.6.1.5.5.7.3.9',
    ipsecIKE: '1.3.6.1.5.5.7.3.17',
    pkInitKDC: '1.3.6.1.5.2.3.5',
    msSmartcardLogin: '1.3.6.1.4.1.311.20.2.2',
    msCodeInd: '1.3.6.1.4.1.311.2.1.21',
    msCodeCom: '1.3.6.1.4.1.311.2.1.22',
    msCTLSign: '1.3.6.1.4.1.311.10.3.1',
    msEFS: '1.3.6.1.4.1.311.10.3.4',
  }),
);
const TLS_FEATURES = { status_request: 5, status_request_v2: 17 };
const PRACTICE_STATEMENT = '1.3.6.1.5.5.7.2.1';
const USER_NOTICE = '1.3.6.1.5.5.7.2.2';

export const basicConstraints: ExtensionKind = {
  oid: x.id_ce_basicConstraints,
  olderNames: ['X509v3 Basic Constraints'],
  build(value) {
    const { ca, pathlen = null } = settingsOf(value, 'ca', 'pathlen');
    if (ca === undefined) throw new UserError("it needs 'CA'");
    if (pathlen !== null && !flagOf(ca)) throw new UserError("only a CA has a 'pathlen'");
    return new x.BasicConstraints({
      cA: flagOf(ca),
      pathLenConstraint: pathlen === null ? undefined : Number(countOf(pathlen)),
    });
  },
  describe(der) {
    const { cA, pathLenConstraint = null } = decode(der, x.BasicConstraints);
    return { ca: cA, pathlen: pathLenConstraint };
  },
};

export const keyUsage: ExtensionKind = {
  oid: x.id_ce_keyUsage,
  olderNames: ['X509v3 Key Usage'],
  build: (value) =>
    new x.KeyUsage(
      bitsOf(isMapping(value) ? [...value.keys()].filter((key) => flagOf(value.get(key))) : value, KEY_USAGES),
    ),
  describe(der) {
    const set = namesOfBits(decode(der, x.KeyUsage).toNumber(), KEY_USAGES);
    return Object.fromEntries(KEY_USAGES.toSorted().map((name) => [name, set.includes(name)]));
  },
};

export const extendedKeyUsage: ExtensionKind = {
  oid: x.id_ce_extKeyUsage,
  olderNames: ['X509v3 Extended Key Usage'],
  build: (value) => new x.ExtendedKeyUsage(listOf(value).map((one) => PURPOSES.get(str(one)) ?? checkedOid(str(one)))),
  describe: (der) => ({
    value: Array.from(decode(der, x.ExtendedKeyUsage), (id) => [...PURPOSES].find(([, oid]) => oid === id)?.[0] ?? id),
  }),
};

function qualifierOf(given: Value): x.PolicyQualifierInfo {
  const made = (policyQualifierId: string, der: Buffer) =>
    new x.PolicyQualifierInfo({ policyQualifierId, qualifier: arrayBufferOf(der) });
  if (!isMapping(given)) return made(PRACTICE_STATEMENT, written(new IA5String({ value: str(given) })));
  const { organization = '', noticeNumbers, text } = settingsOf(given, 'organization', 'noticeNumbers', 'text');
  const shown = (value: Value) => new x.DisplayText({ utf8String: str(value) });
  const numbers = listOf(noticeNumbers).map((one) => Number(countOf(one)));
  const noticeRef =
    numbers.length > 0
      ? new x.NoticeReference({ organization: shown(organization), noticeNumbers: numbers })
      : undefined;
  return made(USER_NOTICE, encode(new x.UserNotice({ noticeRef, explicitText: text ? shown(text) : undefined })));
}

function describeQualifier({ policyQualifierId, qualifier }: x.PolicyQualifierInfo): Loose {
  if (policyQualifierId !== USER_NOTICE) return { practice_statement: (nodeOf(qualifier) as IA5String).getValue() };
  const { noticeRef, explicitText } = decode(qualifier, x.UserNotice);
  return {
    // Salt's spelling.
    organizataion: noticeRef?.organization.toString() ?? null,
    notice_numbers: noticeRef?.noticeNumbers ?? null,
    explicit_text: explicitText?.toString() ?? null,
  };
}

export const certificatePolicies: ExtensionKind = {
  oid: x.id_ce_certificatePolicies,
  olderNames: ['X509v3 Certificate Policies'],
  build: (value) =>
    new x.CertificatePolicies(
      pairsOf(value).map(([id, given]) => {
        const qualifiers = given === true ? [] : listOf(given).map(qualifierOf);
        return new x.PolicyInformation({
          policyIdentifier: checkedOid(id),
          policyQualifiers: qualifiers[0] && qualifiers,
        });
      }),
    ),
  describe: (der) => ({
    value: Array.from(decode(der, x.CertificatePolicies), ({ policyIdentifier, policyQualifiers = [] }) => ({
      [policyIdentifier]: policyQualifiers.map(describeQualifier),
    })),
  }),
};

export const policyConstraints: ExtensionKind = {
  oid: x.id_ce_policyConstraints,
  olderNames: ['X509v3 Policy Constraints'],
  build(value) {
    const given = Object.entries(settingsOf(value, 'requireExplicitPolicy', 'inhibitPolicyMapping'));
    return new x.PolicyConstraints(
      Object.fromEntries(given.map(([key, count]) => [key, integerBytes(countOf(count))])),
    );
  },
  describe(der) {
    const { inhibitPolicyMapping: inhibit, requireExplicitPolicy: required } = decode(der, x.PolicyConstraints);
    return {
      inhibitPolicyMapping: inhibit ? Number(integerOf(inhibit)) : null,
      requireExplicitPolicy: required ? Number(integerOf(required)) : null,
    };
  },
};

export const inhibitAnyPolicy: ExtensionKind = {
  oid: x.id_ce_inhibitAnyPolicy,
  olderNames: ['X509v3 Inhibit Any Policy'],
  build: (value) => whole(countOf(isMapping(value) ? value.get('value') : value[0])),
  describe: (der) => ({ value: numberIn(nodeOf(der)) }),
};

export const nameConstraints: ExtensionKind = {
  oid: x.id_ce_nameConstraints,
  olderNames: ['X509v3 Name Constraints'],
  build(value) {
    const [permittedSubtrees, excludedSubtrees] = (['permitted', 'excluded'] as const).map((side, _index, sides) => {
      const bases = pairsOf(value, ';').flatMap(([key, names]) =>
        knownWord(key, sides) === side ? generalNames(names) : [],
      );
      return bases[0] && new x.GeneralSubtrees(bases.map((base) => new x.GeneralSubtree({ base })));
    });
    if (!permittedSubtrees && !excludedSubtrees) throw new UserError('it needs at least one definition');
    return new x.NameConstraints({ permittedSubtrees, excludedSubtrees });
  },
  describe(der) {
    const { permittedSubtrees, excludedSubtrees } = decode(der, x.NameConstraints);
    const shown = (trees?: x.GeneralSubtrees) => generalNameTexts(Array.from(trees ?? [], ({ base }) => base));
    return { excluded: shown(excludedSubtrees), permitted: shown(permittedSubtrees) };
  },
};

export const noCheck: ExtensionKind = {
  oid: '1.3.6.1.5.5.7.48.1.5',
  shownAs: 'OCSPNoCheck',
  olderNames: ['OCSP No Check'],
  build: () => new Null(),
  describe: () => ({ value: true }),
};

export const tlsfeature: ExtensionKind = {
  oid: '1.3.6.1.5.5.7.1.24',
  shownAs: 'TLSFeature',
  olderNames: ['TLS Feature'],
  build: (value) =>
    sequence(
      ...listOf(value).map((one) => whole(TLS_FEATURES[knownWord(one, ['status_request', 'status_request_v2'])])),
    ),
  describe: (der) => ({
    value: partsOf(nodeOf(der))
      .map(numberIn)
      .map((code) => Object.entries(TLS_FEATURES).find(([, one]) => one === code)?.[0] ?? code),
  }),
};

export const nsComment: ExtensionKind = {
  oid: '2.16.840.1.113730.1.13',
  olderNames: ['Netscape Comment'],
  build: (value) => new IA5String({ value: listOf(value).map(str).join(', ') }),
  describe: (der) => ({ value: (nodeOf(der) as IA5String).getValue() }),
};

export const nsCertType: ExtensionKind = {
  oid: '2.16.840.1.113730.1.1',
  olderNames: ['Netscape Certificate Type'],
  build: (value) => new BitString(bitsOf(value, NETSCAPE_TYPES)),
  describe: (der) => ({ value: namesOfBits(decode(der, BitString).toNumber(), NETSCAPE_TYPES) }),
};
