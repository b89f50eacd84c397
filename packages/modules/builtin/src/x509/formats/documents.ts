import type { KeyObject } from 'node:crypto';
import { CertificationRequest } from '@peculiar/asn1-csr';
import { Certificate, CertificateList, type Extension, Extensions, type Name } from '@peculiar/asn1-x509';
import { UserError } from '@saltern/values';
import { Set as AsnSet } from 'asn1js';
import {
  bytesOfNode,
  decode,
  integerOf,
  nodeOf,
  oid,
  oidIn,
  orNothing,
  partAt,
  partsOf,
  sequence,
  tagged,
  whole,
  written,
} from './der.ts';
import { findPrivateKey, findPublicKey, isSameKey, keyOfInfo } from './keys.ts';
import { isPem, pemEntries, pemText } from './pem.ts';
import { DATA, readPkcs12, writePkcs12 } from './pkcs12.ts';
import type { Signed } from './signatures.ts';

// Certificates, requests and revocation lists, from and to their encodings.

const SIGNED_DATA = '1.2.840.113549.1.7.2';
export const REQUESTED_EXTENSIONS = '1.2.840.113549.1.9.14';
export const CERTIFICATE_ENCODINGS = ['pem', 'der', 'pkcs7_pem', 'pkcs7_der', 'pkcs12'] as const;
type CertificateEncoding = (typeof CERTIFICATE_ENCODINGS)[number];

/** What a request and a certificate both say. */
export interface Claims {
  readonly subject: Name;
  readonly key: KeyObject;
  readonly extensions: readonly Extension[];
}

export interface CertificateFields extends Claims {
  readonly issuer: Name;
  readonly serial: bigint;
  readonly notBefore: Date;
  readonly notAfter: Date;
}

export type Cert = Signed & CertificateFields & { readonly version: number };
export type Csr = Signed & Claims;

export interface Revocation {
  readonly serial: bigint;
  readonly date: Date;
  readonly extensions: readonly Extension[];
}

export interface CrlFields {
  readonly issuer: Name;
  readonly lastUpdate: Date;
  readonly nextUpdate?: Date;
  readonly revoked: readonly Revocation[];
  readonly extensions: readonly Extension[];
}

export type Crl = Signed & CrlFields;

export function parseCertificate(der: Buffer): Cert {
  const { tbsCertificate: fields, tbsCertificateRaw, signatureAlgorithm, signatureValue } = decode(der, Certificate);
  return {
    der,
    body: tbsCertificateRaw as ArrayBuffer,
    algorithm: signatureAlgorithm,
    signature: signatureValue,
    version: fields.version + 1,
    serial: integerOf(fields.serialNumber),
    subject: fields.subject,
    issuer: fields.issuer,
    notBefore: fields.validity.notBefore.getTime(),
    notAfter: fields.validity.notAfter.getTime(),
    key: keyOfInfo(fields.subjectPublicKeyInfo),
    extensions: [...(fields.extensions ?? [])],
  };
}

function parseCsr(der: Buffer): Csr {
  const {
    certificationRequestInfo: fields,
    certificationRequestInfoRaw,
    signatureAlgorithm,
    signature,
  } = decode(der, CertificationRequest);
  if (fields.version !== 0) throw new Error('There is only one version');
  const requested = fields.attributes?.find(({ type }) => type === REQUESTED_EXTENSIONS)?.values[0];
  return {
    der,
    body: certificationRequestInfoRaw as ArrayBuffer,
    algorithm: signatureAlgorithm,
    signature,
    subject: fields.subject,
    key: keyOfInfo(fields.subjectPKInfo),
    extensions: requested ? [...decode(requested, Extensions)] : [],
  };
}

function parseCrl(der: Buffer): Crl {
  const { tbsCertList: fields, tbsCertListRaw, signatureAlgorithm, signature } = decode(der, CertificateList);
  return {
    der,
    body: tbsCertListRaw as ArrayBuffer,
    algorithm: signatureAlgorithm,
    signature,
    issuer: fields.issuer,
    lastUpdate: fields.thisUpdate.getTime(),
    nextUpdate: fields.nextUpdate?.getTime(),
    revoked: (fields.revokedCertificates ?? []).map((entry) => ({
      serial: integerOf(entry.userCertificate),
      date: entry.revocationDate.getTime(),
      extensions: entry.crlEntryExtensions ?? [],
    })),
    extensions: fields.crlExtensions ?? [],
  };
}

/** A kind of document that is stored alone, as PEM or DER. */
function storedAlone<Document>(label: string, noun: string, parse: (der: Buffer) => Document) {
  function find(data: Buffer): (Document & { encoding: 'pem' | 'der' }) | undefined {
    const der = isPem(data) ? pemEntries(data).find((entry) => entry.label.endsWith(label))?.der : data;
    return der && orNothing(() => ({ ...parse(der), encoding: isPem(data) ? 'pem' : 'der' }));
  }
  return {
    find,
    read(data: Buffer): Document {
      const found = find(data);
      if (found) return found;
      throw new UserError(`Could not load ${isPem(data) ? 'PEM' : 'DER'}-encoded ${noun}.`);
    },
    write: (der: Buffer, encoding: 'pem' | 'der'): Buffer =>
      encoding === 'der' ? der : Buffer.from(pemText({ label, der })),
  };
}

export const csrFormat = storedAlone('CERTIFICATE REQUEST', 'certificate signing request', parseCsr);
export const crlFormat = storedAlone('X509 CRL', 'certificate revocation list', parseCrl);

export interface StoredChain {
  readonly certificates: readonly [Cert, ...Cert[]];
  readonly encoding: CertificateEncoding;
  readonly friendlyName?: string;
  readonly isEncrypted?: boolean;
}

function inPkcs7(der: Buffer): Buffer[] | undefined {
  const outer = nodeOf(der);
  return orNothing(() => oidIn(partAt(outer, 0))) === SIGNED_DATA
    ? partsOf(partAt(outer, 1, 0, 3)).map(bytesOfNode)
    : undefined;
}

function unpacked(
  data: Buffer,
  passphrase?: string,
): Omit<StoredChain, 'certificates'> & { certificates: readonly Buffer[] } {
  if (isPem(data)) {
    const entries = pemEntries(data);
    if (entries[0]?.label === 'PKCS7') return { encoding: 'pkcs7_pem', certificates: inPkcs7(entries[0].der) ?? [] };
    return {
      encoding: 'pem',
      certificates: entries.filter(({ label }) => label === 'CERTIFICATE').map(({ der }) => der),
    };
  }
  const bundle = readPkcs12(data, passphrase);
  if (bundle) return { ...bundle, encoding: 'pkcs12' };
  const listed = inPkcs7(data);
  return { encoding: listed ? 'pkcs7_der' : 'der', certificates: listed ?? [data] };
}

/** Nothing for data that holds no certificate. */
export const findChain = (data: Buffer, passphrase?: string): StoredChain | undefined =>
  orNothing(() => {
    const found = unpacked(data, passphrase);
    const [first, ...others] = found.certificates.map(parseCertificate);
    return first && { ...found, certificates: [first, ...others] };
  });

export function chainIn(data: Buffer): StoredChain['certificates'] {
  const found = findChain(data);
  if (found) return found.certificates;
  throw new UserError(
    isPem(data)
      ? 'Could not load PEM-encoded certificate.'
      : 'Could not deserialize binary data, neither as DER nor PKCS#7, PKCS#12.',
  );
}

export const certificatePem = ({ der }: Cert): string => pemText({ label: 'CERTIFICATE', der });

interface Packaging {
  readonly encoding: CertificateEncoding;
  readonly pkcs12_passphrase?: string;
  readonly pkcs12_encryption_compat?: boolean;
  readonly pkcs12_friendlyname?: string;
}

/** To be asked before a certificate is issued, so that none is issued in vain. */
export function checkPackaging({ encoding }: Packaging, hasChain: boolean, hasKey: boolean): void {
  if (encoding === 'der' && hasChain) throw new UserError('Cannot encode a certificate chain in DER');
  if (encoding === 'pkcs12' && !hasKey)
    throw new UserError('Creating a PKCS12-encoded certificate without embedded private key is unsupported');
}

export function writeChain(chain: StoredChain['certificates'], how: Packaging, key?: KeyObject): Buffer {
  const { encoding } = how;
  checkPackaging(how, chain.length > 1, key !== undefined);
  const certificates = chain.map(({ der }) => der);
  if (encoding === 'der') return chain[0].der;
  if (encoding === 'pem') return Buffer.from(chain.map(certificatePem).join('\n'));
  if (encoding === 'pkcs12' && key) {
    if (!isSameKey(key, chain[0].key))
      throw new UserError("The private key does not match the certificate's public key");
    const bundle = { key, certificates, friendlyName: how.pkcs12_friendlyname };
    return writePkcs12(bundle, how.pkcs12_passphrase, how.pkcs12_encryption_compat);
  }
  const contents = sequence(
    whole(1),
    new AsnSet(),
    sequence(oid(DATA)),
    tagged(...certificates.map(nodeOf)),
    new AsnSet(),
  );
  const der = written(sequence(oid(SIGNED_DATA), tagged(contents)));
  return encoding === 'pkcs7_der' ? der : Buffer.from(pemText({ label: 'PKCS7', der }));
}

/** The key of a public key, a certificate, a request or a private key. */
export function anyKeyIn(data: Buffer, passphrase?: string): KeyObject {
  const key =
    findPublicKey(data) ??
    findChain(data, passphrase)?.certificates[0].key ??
    csrFormat.find(data)?.key ??
    findPrivateKey(data, passphrase)?.key;
  if (key) return key;
  throw new UserError('Could not load key as certificate, public key, private key or CSR');
}
