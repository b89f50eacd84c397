import { type KeyObject, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Attributes, CertificationRequestInfo } from '@peculiar/asn1-csr';
import { Attribute, Extensions, TBSCertificate, Validity, Version } from '@peculiar/asn1-x509';
import type { Context, FileReader } from '@saltern/kit';
import { isTruthy, str, UserError, type Value } from '@saltern/values';
import { type CsrArgs, type IssuingArgs, withPresentNames } from './arguments.ts';
import { buildExtensions, nameOfExtension, OF_CERTIFICATE, OF_REQUEST } from './extensions/all.ts';
import { arrayBufferOf, encode, inDays, integerBytes, integerOf, serialOf, timeOf } from './formats/der.ts';
import {
  anyKeyIn,
  type Cert,
  type CertificateFields,
  type Claims,
  type Csr,
  certificatePem,
  chainIn,
  csrFormat,
  parseCertificate,
  REQUESTED_EXTENSIONS,
} from './formats/documents.ts';
import { isSameKey, keyInfoOf, privateKeyIn } from './formats/keys.ts';
import { sourceBytes } from './formats/pem.ts';
import { isSignedBy, signedWith } from './formats/signatures.ts';
import { nameFields, nameOf } from './names.ts';

// Certificates and requests: first a draft, which a state compares with what it has, and then the signature.

export const certificateAt = (files: FileReader, source: Value): Cert => chainIn(sourceBytes(files, source))[0];

export const privateKeyAt = (files: FileReader, source: Value, passphrase?: string): KeyObject =>
  privateKeyIn(sourceBytes(files, source), passphrase);

export function requestAt(files: FileReader, source: Value): Csr {
  const request = csrFormat.read(sourceBytes(files, source));
  if (isSignedBy(request, request.key)) return request;
  throw new UserError('The certificate signing request is not signed by its own key');
}

export function subjectKeyOf(files: FileReader, args: IssuingArgs): KeyObject | undefined {
  if (args.private_key) return privateKeyAt(files, args.private_key, args.private_key_passphrase);
  if (args.public_key) return anyKeyIn(sourceBytes(files, args.public_key), args.public_key_passphrase);
  return args.csr ? requestAt(files, args.csr).key : undefined;
}

type SignerArgs = Pick<IssuingArgs, 'signing_private_key' | 'signing_private_key_passphrase' | 'signing_cert'>;

export function signingKeyOf(files: FileReader, args: SignerArgs): KeyObject {
  if (!args.signing_private_key)
    throw new UserError('Creating a certificate locally at least requires a signing private key.');
  const key = privateKeyAt(files, args.signing_private_key, args.signing_private_key_passphrase);
  if (args.signing_cert && !isSameKey(key, certificateAt(files, args.signing_cert).key))
    throw new UserError("Signing private key does not match the certificate's public key");
  return key;
}

const randomSerial = (): bigint => integerOf(randomBytes(20)) >> 1n || 1n;

export interface Draft extends CertificateFields {
  /** Absent if it signs itself. */
  readonly authority?: Cert;
}

/** `usualSerial` holds unless one is stated. */
export function draftCertificate(files: FileReader, args: IssuingArgs, usualSerial = randomSerial()): Draft {
  const authority = args.signing_cert ? certificateAt(files, args.signing_cert) : undefined;
  const key = authority ? subjectKeyOf(files, args) : signingKeyOf(files, args);
  if (key === undefined) {
    throw new UserError(
      'This certificate is not self-signed (signing_cert is set) and thus needs public_key, private_key or csr to ' +
        'derive public key to sign',
    );
  }
  const serial = args.serial_number == null ? usualSerial : serialOf(args.serial_number);
  const subject = nameOf(isTruthy(args.subject) ? (args.subject as Value) : args.fields);
  const signer = authority ?? { key, serial, issuer: subject, extensions: [] };
  const requested = (args.csr ? requestAt(files, args.csr).extensions : []).filter((one) => {
    const name = nameOfExtension(one);
    return OF_REQUEST.includes(name) && !args.fields.has(name);
  });
  return {
    authority,
    key,
    serial,
    subject,
    issuer: authority?.subject ?? subject,
    notBefore: args.not_before ? timeOf(args.not_before) : new Date(),
    notAfter: args.not_after ? timeOf(args.not_after) : inDays(args.days_valid),
    extensions: [...buildExtensions(OF_CERTIFICATE, args.fields, { key, signer }), ...requested],
  };
}

export function issueCertificate(
  { host: { files } }: Context,
  args: IssuingArgs,
  draft = draftCertificate(files, args),
): Cert {
  const { subject, issuer, serial, notBefore, notAfter, extensions } = draft;
  if (notAfter < notBefore) throw new UserError('The certificate would expire before it becomes valid');
  const der = signedWith(
    signingKeyOf(files, args),
    args.digest,
    (signature) =>
      new TBSCertificate({
        version: Version.v3,
        serialNumber: integerBytes(serial),
        signature,
        issuer,
        validity: new Validity({ notBefore, notAfter }),
        subject,
        subjectPublicKeyInfo: keyInfoOf(draft.key),
        extensions: extensions[0] && new Extensions([...extensions]),
      }),
  );
  const certificate = parseCertificate(der);
  if (args.copypath) {
    const common = args.prepend_cn ? nameFields(subject).get('CN') : undefined;
    const prefix = common ? `${str(common).replaceAll('/', '_')}-` : '';
    files.write(join(args.copypath, `${prefix}${serial.toString(16)}.crt`), certificatePem(certificate));
  }
  return certificate;
}

export function draftRequest(files: FileReader, args: CsrArgs): Claims {
  const key = privateKeyAt(files, args.private_key, args.private_key_passphrase);
  const fields = withPresentNames(args.fields);
  const subject = nameOf(isTruthy(args.subject) ? (args.subject as Value) : fields);
  return { key, subject, extensions: buildExtensions(OF_REQUEST, fields, { key }) };
}

export function signRequest({ key, subject, extensions }: Claims, args: CsrArgs): Buffer {
  const values = [arrayBufferOf(encode(new Extensions([...extensions])))];
  const attributes = new Attributes(
    extensions.length > 0 ? [new Attribute({ type: REQUESTED_EXTENSIONS, values })] : [],
  );
  const body = new CertificationRequestInfo({ subject, subjectPKInfo: keyInfoOf(key), attributes });
  return signedWith(key, args.algorithm ?? args.digest, () => body);
}
