import * as x from '@peculiar/asn1-x509';
import { str, UserError } from '@saltern/values';
import { bufferOf, checkedOid, decode, hexPairs, integerBytes, integerOf } from '../formats/der.ts';
import { keyIdOf } from '../formats/keys.ts';
import type { ExtensionKind, Signer } from './kind.ts';
import { generalNames, generalNameText, generalNameTexts, listOf, pairsOf, settingsOf } from './notation.ts';

// The extensions that say who the subject and the issuer are.

const ACCESS_METHODS = new Map([
  ['OCSP', x.id_ad_ocsp],
  ['caIssuers', x.id_ad_caIssuers],
  ['caRepository', x.id_ad_caRepository],
]);

function ofSigner<T>(signer: Signer | undefined, oid: string, type: new () => T): T | undefined {
  const found = signer?.extensions.find(({ extnID }) => extnID === oid);
  return found && decode(found.extnValue.buffer, type);
}

export const subjectKeyIdentifier: ExtensionKind = {
  oid: x.id_ce_subjectKeyIdentifier,
  olderNames: ['X509v3 Subject Key Identifier'],
  build(value, { key }) {
    const hex = listOf(value).map(str).join().replaceAll(':', '');
    if (hex === 'hash' && key) return new x.SubjectKeyIdentifier(keyIdOf(key));
    if (!/^([\da-f]{2})+$/i.test(hex)) throw new UserError("it must be 'hash' or hexadecimal digits");
    return new x.SubjectKeyIdentifier(Buffer.from(hex, 'hex'));
  },
  describe: (der) => ({ value: hexPairs(decode(der, x.SubjectKeyIdentifier).buffer) }),
};

export const authorityKeyIdentifier: ExtensionKind = {
  oid: x.id_ce_authorityKeyIdentifier,
  olderNames: ['X509v3 Authority Key Identifier'],
  build(value, { signer }) {
    if (!signer) throw new UserError('it needs a signing certificate');
    const { keyid, issuer } = settingsOf(value, 'keyid', 'issuer');
    const made = new x.AuthorityKeyIdentifier();
    if (keyid !== undefined) {
      const stated = ofSigner(signer, x.id_ce_subjectKeyIdentifier, x.SubjectKeyIdentifier);
      made.keyIdentifier = new x.KeyIdentifier(stated ? bufferOf(stated.buffer) : keyIdOf(signer.key));
    }
    if (issuer === 'always' || keyid === undefined) {
      made.authorityCertIssuer = [new x.GeneralName({ directoryName: signer.issuer })];
      made.authorityCertSerialNumber = integerBytes(signer.serial);
    }
    return made;
  },
  describe(der) {
    const {
      keyIdentifier,
      authorityCertIssuer,
      authorityCertSerialNumber: serial,
    } = decode(der, x.AuthorityKeyIdentifier);
    return {
      keyid: keyIdentifier ? hexPairs(keyIdentifier.buffer) : null,
      issuer: authorityCertIssuer ? generalNameTexts(authorityCertIssuer) : null,
      issuer_sn: serial ? hexPairs(integerOf(serial)) : null,
    };
  },
};

export const subjectAltName: ExtensionKind = {
  oid: x.id_ce_subjectAltName,
  olderNames: ['X509v3 Subject Alternative Name'],
  build: (value) => new x.GeneralNames(generalNames(value)),
  describe: (der) => ({ value: generalNameTexts(decode(der, x.GeneralNames)) }),
};

export const issuerAltName: ExtensionKind = {
  oid: x.id_ce_issuerAltName,
  olderNames: ['X509v3 Issuer Alternative Name', 'issuserAltName'],
  build: (value, { signer }) =>
    new x.GeneralNames(
      pairsOf(value).flatMap(([kind, name]) => {
        if (kind !== 'issuer' || name !== 'copy') return generalNames(new Map([[kind, name]]));
        const copied = ofSigner(signer, x.id_ce_subjectAltName, x.GeneralNames);
        if (!copied) throw new UserError('the signing certificate has no subjectAltName to copy');
        return [...copied];
      }),
    ),
  describe: subjectAltName.describe,
};

export const certificateIssuer: ExtensionKind = { ...issuerAltName, oid: x.id_ce_certificateIssuer, olderNames: [] };

export const authorityInfoAccess: ExtensionKind = {
  oid: x.id_pe_authorityInfoAccess,
  olderNames: ['Authority Information Access'],
  build: (value) =>
    new x.AuthorityInfoAccessSyntax(
      pairsOf(value, ';').flatMap(([method, places]) => {
        const accessMethod = ACCESS_METHODS.get(method) ?? checkedOid(method);
        return generalNames(places).map((accessLocation) => new x.AccessDescription({ accessMethod, accessLocation }));
      }),
    ),
  describe: (der) => ({
    value: Array.from(decode(der, x.AuthorityInfoAccessSyntax), ({ accessMethod, accessLocation }) => ({
      [[...ACCESS_METHODS].find(([, oid]) => oid === accessMethod)?.[0] ?? accessMethod]: generalNameText(
        accessLocation,
      ).replace(/^\w+:/, ''),
    })),
  }),
};
