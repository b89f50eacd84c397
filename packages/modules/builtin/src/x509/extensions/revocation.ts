import * as x from '@peculiar/asn1-x509';
import { integer, isMapping, str, UserError, type Value } from '@saltern/values';
import type { Integer } from 'asn1js';
import { decode, nodeOf, timeOf, timeText, whole } from '../formats/der.ts';
import { relativeNameOf, relativeNameText } from '../names.ts';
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
  settingsOf,
} from './notation.ts';

// The extensions of revocation lists and their entries, and those that say where such lists are.

const COMMON_REASONS = [
  'keyCompromise',
  'cACompromise',
  'affiliationChanged',
  'superseded',
  'cessationOfOperation',
  'certificateHold',
];
const REASON_BITS = ['', ...COMMON_REASONS, 'privilegeWithdrawn', 'aACompromise'];
const REASON_CODES = ['unspecified', ...COMMON_REASONS, '', 'removeFromCRL', 'privilegeWithdrawn', 'aACompromise'];

const reasonsOf = (value?: Value): x.Reason | undefined =>
  listOf(value).length > 0 ? new x.Reason(bitsOf(value, REASON_BITS)) : undefined;
const reasonNames = (reasons?: x.Reason): string[] => namesOfBits(reasons?.toNumber() ?? 0, REASON_BITS).sort();

function pointName({
  fullname,
  relativename,
}: {
  fullname?: Value;
  relativename?: Value;
}): x.DistributionPointName | undefined {
  if (fullname && relativename) throw new UserError("it takes either 'fullname' or 'relativename'");
  if (relativename) return new x.DistributionPointName({ nameRelativeToCRLIssuer: relativeNameOf(str(relativename)) });
  return fullname ? new x.DistributionPointName({ fullName: generalNames(fullname) }) : undefined;
}

const describePointName = (name?: x.DistributionPointName) => ({
  fullname: generalNameTexts(name?.fullName),
  relativename: name?.nameRelativeToCRLIssuer ? relativeNameText(name.nameRelativeToCRLIssuer) : null,
});

function pointOf(given: Value): x.DistributionPoint {
  const point = isMapping(given)
    ? settingsOf(given, 'fullname', 'relativename', 'crlissuer', 'reasons')
    : { fullname: given };
  return new x.DistributionPoint({
    distributionPoint: pointName(point),
    reasons: reasonsOf(point.reasons),
    cRLIssuer: point.crlissuer ? generalNames(point.crlissuer) : undefined,
  });
}

export const crlDistributionPoints: ExtensionKind = {
  oid: x.id_ce_cRLDistributionPoints,
  shownAs: 'cRLDistributionPoints',
  olderNames: ['X509v3 CRL Distribution Points'],
  build: (value) => new x.CRLDistributionPoints(listOf(value).map(pointOf)),
  describe: (der) => ({
    value: Array.from(decode(der, x.CRLDistributionPoints), (point) => ({
      crlissuer: generalNameTexts(point.cRLIssuer),
      ...describePointName(point.distributionPoint),
      reasons: reasonNames(point.reasons),
    })),
  }),
};

export const freshestCRL: ExtensionKind = {
  ...crlDistributionPoints,
  oid: '2.5.29.46',
  shownAs: undefined,
  olderNames: [],
};

export const issuingDistributionPoint: ExtensionKind = {
  oid: x.id_ce_issuingDistributionPoint,
  build(value) {
    const given = settingsOf(
      value,
      'fullname',
      'relativename',
      'onlyuser',
      'onlyCA',
      'onlyAA',
      'indirectCRL',
      'onlysomereasons',
    );
    return new x.IssuingDistributionPoint({
      distributionPoint: pointName(given),
      onlyContainsUserCerts: flagOf(given.onlyuser),
      onlyContainsCACerts: flagOf(given.onlyCA),
      onlyContainsAttributeCerts: flagOf(given.onlyAA),
      indirectCRL: flagOf(given.indirectCRL),
      onlySomeReasons: reasonsOf(given.onlysomereasons),
    });
  },
  describe(der) {
    const point = decode(der, x.IssuingDistributionPoint);
    return {
      ...describePointName(point.distributionPoint),
      // Salt's spelling.
      onysomereasons: reasonNames(point.onlySomeReasons),
      onlyuser: point.onlyContainsUserCerts,
      onlyCA: point.onlyContainsCACerts,
      onlyAA: point.onlyContainsAttributeCerts,
      indirectCRL: point.indirectCRL,
    };
  },
};

export const cRLNumber: ExtensionKind = {
  oid: x.id_ce_cRLNumber,
  build: (value) => whole(countOf(listOf(value)[0])),
  describe: (der) => ({ value: integer((nodeOf(der) as Integer).toBigInt()) }),
};

export const deltaCRLIndicator: ExtensionKind = { ...cRLNumber, oid: x.id_ce_deltaCRLIndicator };

export const CRLReason: ExtensionKind = {
  oid: x.id_ce_cRLReasons,
  build: (value) => new x.CRLReason(REASON_CODES.indexOf(knownWord(listOf(value)[0] ?? null, REASON_CODES))),
  describe: (der) => ({ value: REASON_CODES[decode(der, x.CRLReason).reason] }),
};

export const invalidityDate: ExtensionKind = {
  oid: x.id_ce_invalidityDate,
  build: (value) => new x.InvalidityDate(timeOf(listOf(value).map(str).join())),
  describe: (der) => ({ value: timeText(decode(der, x.InvalidityDate).value) }),
};
