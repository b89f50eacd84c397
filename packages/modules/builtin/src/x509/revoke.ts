import type { KeyObject } from 'node:crypto';
import { RevokedCertificate, TBSCertList, Time, Version } from '@peculiar/asn1-x509';
import { arg, type Context, parseOptions } from '@saltern/kit';
import { isMapping, type Mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { type CrlArgs, source } from './arguments.ts';
import { buildExtensions, OF_LIST, OF_LIST_ENTRY } from './extensions/all.ts';
import { inDays, integerBytes, serialOf, timeOf } from './formats/der.ts';
import type { Crl, CrlFields, Revocation } from './formats/documents.ts';
import { signedWith } from './formats/signatures.ts';
import { certificateAt, signingKeyOf } from './issue.ts';

const entryArgs = z.object({
  certificate: source('The certificate').optional(),
  serial_number: arg.value.optional(),
  not_after: arg.text.optional(),
  revocation_date: arg.text.optional(),
  reason: arg.text.optional(),
  extensions: arg.mapping.default(new Map()),
});

/** The older form is `{label: [{serial_number: 1}, {reason: superseded}]}`. */
function flattened(entry: Mapping): Mapping {
  const [only] = entry.values();
  return entry.size === 1 && Array.isArray(only) ? new Map(only.filter(isMapping).flatMap((part) => [...part])) : entry;
}

interface ListDraft extends CrlFields {
  readonly key: KeyObject;
}

/** An entry of the `earlier` list keeps its date, unless one is stated. */
export function draftList({ host: { files }, log }: Context, args: CrlArgs, earlier?: Crl): ListDraft {
  if (!args.signing_cert) throw new UserError('A revocation list needs signing_cert, which names its issuer');
  const [key, signer] = [signingKeyOf(files, args), certificateAt(files, args.signing_cert)];
  const now = new Date();
  const dates = new Map(earlier?.revoked.map(({ serial, date }) => [serial, date]));

  function extensionsOf(known: string[], given: Mapping) {
    const names = [...given.keys()].map(str);
    for (const name of names) if (!known.includes(name)) log.warn(`Ignoring invalid CRL extension: ${name}`);
    return buildExtensions(
      names.filter((name) => known.includes(name)),
      given,
      { signer },
    );
  }

  const revoked = args.revoked.flatMap((given): Revocation[] => {
    const entry = parseOptions(entryArgs, flattened(given), (message) => log.warn(message), 'revoked');
    const certificate = entry.certificate ? certificateAt(files, entry.certificate) : undefined;
    if (!certificate && entry.serial_number == null) throw new UserError('Need serial_number or certificate');
    const serial = certificate?.serial ?? serialOf(entry.serial_number ?? null);
    const end = certificate?.notAfter ?? (entry.not_after && timeOf(entry.not_after));
    if (end && end < now && !args.include_expired) return [];
    const date = entry.revocation_date ? timeOf(entry.revocation_date) : (dates.get(serial) ?? now);
    const extensions = new Map(entry.extensions);
    if (entry.reason) extensions.set('CRLReason', entry.reason);
    return [{ serial, date, extensions: extensionsOf(OF_LIST_ENTRY, extensions) }];
  });
  const extensions = extensionsOf(OF_LIST, args.extensions);
  return { key, issuer: signer.subject, lastUpdate: now, nextUpdate: inDays(args.days_valid), revoked, extensions };
}

export function signList(
  { key, issuer, lastUpdate, nextUpdate, revoked, extensions }: ListDraft,
  { digest }: CrlArgs,
): Buffer {
  const entries = revoked.map(
    ({ serial, date, extensions: own }) =>
      new RevokedCertificate({
        userCertificate: integerBytes(serial),
        revocationDate: new Time(date),
        crlEntryExtensions: own[0] && [...own],
      }),
  );
  return signedWith(
    key,
    digest,
    (signature) =>
      new TBSCertList({
        version: Version.v2,
        signature,
        issuer,
        thisUpdate: new Time(lastUpdate),
        nextUpdate: new Time(nextUpdate),
        revokedCertificates: entries[0] && entries,
        crlExtensions: extensions[0] && [...extensions],
      }),
  );
}
