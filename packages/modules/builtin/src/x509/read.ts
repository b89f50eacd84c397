import { createHash } from 'node:crypto';
import type { Name } from '@peculiar/asn1-x509';
import { arg, defineFunction, expandGlob, type FileReader, isFile } from '@saltern/kit';
import { type Loose, type LooseRecord, unlessUserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { passphrase, source } from './arguments.ts';
import { describeExtensions } from './extensions/all.ts';
import { encode, hexPairs, inDays, timeText } from './formats/der.ts';
import { anyKeyIn, type Cert, type Claims, crlFormat, csrFormat } from './formats/documents.ts';
import { isSameKey, keyIdOf, publicPem, sizeOf } from './formats/keys.ts';
import { entriesOfType, namesFile, pemText, sourceBytes } from './formats/pem.ts';
import { algorithmName, isSignedBy } from './formats/signatures.ts';
import { certificateAt, privateKeyAt } from './issue.ts';
import { nameFields, nameText } from './names.ts';

// The functions that read and verify.

const certificate = source('The certificate');
const crl = source('The revocation list');
const anyKey = source('A public key, certificate, request or private key');
const glob_path = arg.text.describe('A glob for the files.');

export const fingerprint = (digest: string, { der }: Cert): string => hexPairs(createHash(digest).update(der).digest());

const describeName = (role: string, name: Name): LooseRecord => ({
  [role]: nameFields(name),
  [`${role}_hash`]: hexPairs(createHash('sha1').update(encode(name)).digest().subarray(0, 4).reverse()),
  [`${role}_str`]: nameText(name),
});

const describeClaims = ({ key, subject, extensions }: Claims): LooseRecord => ({
  key_size: sizeOf(key),
  key_type: key.asymmetricKeyType,
  ...describeName('subject', subject),
  extensions: describeExtensions(extensions),
});

const describeCertificate = (cert: Cert): LooseRecord => ({
  version: cert.version,
  serial_number: hexPairs(cert.serial),
  fingerprints: Object.fromEntries(['sha1', 'sha256', 'md5'].map((digest) => [digest, fingerprint(digest, cert)])),
  ...describeClaims(cert),
  ...describeName('issuer', cert.issuer),
  not_before: timeText(cert.notBefore),
  not_after: timeText(cert.notAfter),
  public_key: publicPem(cert.key),
  signature_algorithm: algorithmName(cert),
});

/** Files that hold something else are left out. */
const eachFile = (files: FileReader, glob: string, read: (path: string) => Loose): LooseRecord =>
  Object.fromEntries(
    expandGlob(files, glob)
      .filter((path) => isFile(files, path))
      .map((path) => [path, unlessUserError(() => read(path))]),
  );

const firstEntry = (files: FileReader, text: Value, type?: string): string =>
  pemText(entriesOfType(sourceBytes(files, text), type)[0]);

function expiry(files: FileReader, given: Value, days: number, verdict: string): LooseRecord {
  const { subject, notAfter } = certificateAt(files, given);
  return {
    path: namesFile(files, given) ? given : undefined,
    cn: nameFields(subject).get('CN'),
    [verdict]: notAfter <= inDays(days),
  };
}

export const functions = {
  read_certificate: defineFunction({
    doc: "A certificate's subject, issuer, times, key, fingerprints and extensions.",
    examples: ["salt 'www1' x509.read_certificate /etc/pki/www.crt"],
    args: z.object({ certificate }),
    run: (args, { host }) => describeCertificate(certificateAt(host.files, args.certificate)),
  }),
  read_certificates: defineFunction({
    doc: 'The same for each of several files, by path.',
    examples: ["salt www1 x509.read_certificates '/etc/pki/*.crt'"],
    args: z.object({ glob_path }),
    run: (args, { host: { files } }) =>
      eachFile(files, args.glob_path, (path) => describeCertificate(certificateAt(files, path))),
  }),
  read_csr: defineFunction({
    doc: "A certificate signing request's subject, key and extensions.",
    examples: ['salt www1 x509.read_csr /etc/pki/www.csr'],
    args: z.object({ csr: source('The request') }),
    run(args, { host }) {
      const request = csrFormat.read(sourceBytes(host.files, args.csr));
      return { ...describeClaims(request), public_key_hash: hexPairs(keyIdOf(request.key)) };
    },
  }),
  read_crl: defineFunction({
    doc: "A revocation list's issuer, times, entries and extensions.",
    examples: ['salt www1 x509.read_crl /etc/pki/ca.crl'],
    args: z.object({ crl }),
    run(args, { host }) {
      const list = crlFormat.read(sourceBytes(host.files, args.crl));
      const entries = list.revoked.map(({ serial, date, extensions }): [Value, Value] => [
        hexPairs(serial).replaceAll(':', ''),
        new Map<Value, Value>()
          .set('revocation_date', timeText(date))
          .set('extensions', describeExtensions(extensions)),
      ]);
      return {
        issuer: nameFields(list.issuer),
        last_update: timeText(list.lastUpdate),
        next_update: list.nextUpdate ? timeText(list.nextUpdate) : null,
        revoked_certificates: new Map(entries),
        extensions: describeExtensions(list.extensions),
        signature_algorithm: algorithmName(list),
      };
    },
  }),
  get_pem_entry: defineFunction({
    doc:
      'The first PEM entry of a file or a text, with its line ends put right. The master keeps the result ' +
      'with the job, even if it is a key.',
    args: z.object({
      text: source('The entries'),
      pem_type: arg.text.optional().describe('The kind of entry, such as `CERTIFICATE`.'),
    }),
    run: ({ text, pem_type }, { host }) => firstEntry(host.files, text, pem_type),
  }),
  get_pem_entries: defineFunction({
    doc: 'The first PEM entry of each of several files, by path.',
    examples: ["salt 'ca' x509.get_pem_entries /etc/pki/ca.crt"],
    args: z.object({ glob_path }),
    run: (args, { host: { files } }) => eachFile(files, args.glob_path, (path) => firstEntry(files, path)),
  }),
  get_private_key_size: defineFunction({
    doc: "A private key's size in bits, or None for Ed25519 and Ed448.",
    args: z.object({ private_key: source('The key'), passphrase: passphrase('the key') }),
    run: (args, { host }) => sizeOf(privateKeyAt(host.files, args.private_key, args.passphrase)),
  }),
  get_public_key: defineFunction({
    doc: 'The public key of a key, certificate or request, as PEM.',
    examples: ['salt www1 x509.get_public_key /etc/pki/www.key'],
    args: z.object({ key: anyKey, passphrase: passphrase('a private key'), asObj: arg.ignored(false) }),
    run: (args, { host }) => publicPem(anyKeyIn(sourceBytes(host.files, args.key), args.passphrase)),
  }),
  expires: defineFunction({
    doc: 'Whether a certificate will have expired in some days.',
    examples: ["salt '*' x509.expires /etc/pki/www.crt days=30"],
    args: z.object({ certificate, days: arg.number.default(0).describe('How many days from now.') }),
    run: (args, { host }) => certificateAt(host.files, args.certificate).notAfter <= inDays(args.days),
  }),
  expired: defineFunction({
    doc: 'Whether a certificate has `expired`, with its `cn` and `path`.',
    examples: ['salt www1 x509.expired /etc/pki/www.crt'],
    args: z.object({ certificate }),
    run: (args, { host }) => expiry(host.files, args.certificate, 0, 'expired'),
  }),
  will_expire: defineFunction({
    doc: 'Whether a certificate `will_expire` within some days, with its `cn` and `path`.',
    examples: ['salt www1 x509.will_expire /etc/pki/www.crt days=30'],
    args: z.object({ certificate, days: arg.number.describe('How many days from now.') }),
    run: (args, { host }) => ({
      check_days: args.days,
      ...expiry(host.files, args.certificate, args.days, 'will_expire'),
    }),
  }),
  verify_crl: defineFunction({
    doc: "Whether a revocation list is signed by a certificate's key.",
    args: z.object({ crl, cert: anyKey }),
    run: (args, { host: { files } }) =>
      isSignedBy(crlFormat.read(sourceBytes(files, args.crl)), anyKeyIn(sourceBytes(files, args.cert))),
  }),
  verify_private_key: defineFunction({
    doc: 'Whether a private key belongs to a public key or certificate.',
    examples: ["salt 'www1' x509.verify_private_key /etc/pki/www.key /etc/pki/www.crt"],
    args: z.object({
      private_key: source('The private key'),
      public_key: anyKey,
      passphrase: passphrase('the private key'),
    }),
    run: (args, { host: { files } }) =>
      isSameKey(privateKeyAt(files, args.private_key, args.passphrase), anyKeyIn(sourceBytes(files, args.public_key))),
  }),
  verify_signature: defineFunction({
    doc: 'Whether a certificate is signed by a key, by default its own. Its times and its chain are not checked.',
    examples: ['salt www1 x509.verify_signature /etc/pki/www.crt /etc/pki/ca.crt'],
    args: z.object({
      certificate,
      signing_pub_key: anyKey.optional(),
      signing_pub_key_passphrase: passphrase('a private key'),
    }),
    run(args, { host: { files } }) {
      const key = anyKeyIn(
        sourceBytes(files, args.signing_pub_key ?? args.certificate),
        args.signing_pub_key_passphrase,
      );
      return isSignedBy(certificateAt(files, args.certificate), key);
    },
  }),
};
