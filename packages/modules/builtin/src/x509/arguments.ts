import { arg } from '@saltern/kit';
import { type Mapping, str, type Value } from '@saltern/values';
import * as z from 'zod';
import { OF_CERTIFICATE, OLDER_EXTENSION_NAMES } from './extensions/all.ts';
import { CERTIFICATE_ENCODINGS } from './formats/documents.ts';
import { KEY_TYPES } from './formats/keys.ts';
import { DIGEST_NAMES } from './formats/signatures.ts';
import { NAME_ARGUMENTS, OLDER_NAME_ARGUMENTS } from './names.ts';

/** A path, PEM text, base64 or hexadecimal text, or bytes. */
export const source = (what: string) =>
  z
    .custom<string | Uint8Array>(
      (given) => typeof given === 'string' || given instanceof Uint8Array,
      'must be a path or PEM text',
    )
    .meta({ type: 'text' })
    .describe(`${what}, as a path or as PEM, base64 or hexadecimal text.`);

export const passphrase = (of: string) => arg.strictText.optional().describe(`The passphrase of ${of}.`);

const digestArg = arg.oneOf(...DIGEST_NAMES);
const digest = digestArg.default('sha256').describe('The hash that is signed. Ed25519 and Ed448 keys have their own.');
const algorithm = digestArg.optional().describe('An older name for `digest`.');
const subject = arg
  .of('text', 'list of texts', 'mapping')
  .optional()
  .describe('The whole subject, in place of `CN` and its kin: `CN=www,O=Shop`, a list of such parts, or a mapping.');
const fields = arg.mapping
  .default(new Map())
  .describe('The parts of the subject (`CN`, `O`, `C` and so on) and the extensions (`subjectAltName` and so on).');
const compat = arg.flag.default(false).describe('Encrypt PKCS#12 with 3DES and SHA-1, for old systems.');

export const pemOrDer = arg.oneOf('pem', 'der').default('pem').describe('How it is stored.');
export const keyEncoding = arg.oneOf('pem', 'der', 'pkcs12').default('pem').describe('How it is stored.');

export const keyArgs = {
  algo: arg
    .oneOf(...KEY_TYPES)
    .optional()
    .describe('The kind of key. A new one is `rsa` by default.'),
  keysize: arg.count.optional().describe('For `rsa` 2048 (the default), 3072, 4096 or 8192; for `ec` 256, 384 or 521.'),
  passphrase: passphrase('the key'),
  encoding: keyEncoding,
  pkcs12_encryption_compat: compat,
  bits: arg.count.optional().describe('An older name for `keysize`.'),
  cipher: arg.ignored('aes_128_cbc', 'aes_256_cbc'),
  verbose: arg.ignored(true, false),
  text: arg.ignored(true, false),
};

const signerArgs = {
  signing_private_key: source('The key that signs').optional(),
  signing_private_key_passphrase: passphrase('that key'),
  signing_cert: source("That key's certificate").optional(),
};

/** What a certificate is made from. A signing policy sets the same. */
export const issuingArgs = {
  copypath: arg.text.optional().describe('A folder that gets a copy of each certificate, named for its serial number.'),
  prepend_cn: arg.flag.default(false).describe("Begin that copy's name with the `CN`."),
  digest,
  ...signerArgs,
  public_key: source('The key to certify, or its private key, request or certificate').optional(),
  private_key: source('The private key whose public key is certified').optional(),
  private_key_passphrase: passphrase('`private_key`'),
  csr: source('A request, which gives the key and those extensions that are not stated').optional(),
  subject,
  serial_number: arg
    .of('integer', 'text')
    .optional()
    .describe('A number or hexadecimal text. By default it is random.'),
  not_before: arg.text.optional().describe('When it becomes valid, as `2030-01-31 23:59:00` in UTC. By default now.'),
  not_after: arg.text.optional().describe('When it expires, in place of `days_valid`.'),
  days_valid: arg.count.default(365).describe('For how many days from now a new one is valid.'),
  public_key_passphrase: passphrase('`public_key`, if that is a private key'),
  algorithm,
  fields,
};

export const packagingArgs = {
  encoding: arg
    .oneOf(...CERTIFICATE_ENCODINGS)
    .default('pem')
    .describe('How it is stored. `pkcs12` holds `private_key` too.'),
  append_certs: arg.list(source('A certificate')).default([]).describe('Certificates that follow it, such as its CA.'),
  pkcs12_passphrase: passphrase('the PKCS#12 file'),
  pkcs12_encryption_compat: compat,
  pkcs12_friendlyname: arg.text.optional().describe('The name under which the PKCS#12 file lists it.'),
};

export const certificateArgs = {
  ca_server: arg.text.optional().describe('The id of the minion that signs it, under `signing_policy`.'),
  signing_policy: arg.text.optional().describe('One of `x509_signing_policies`, whose settings win over those given.'),
  ...packagingArgs,
  ...issuingArgs,
  timeout: arg.seconds.default(30).describe('How many seconds to wait for `ca_server`.'),
  version: arg.ignored(3),
  serial_bits: arg.ignored(),
  text: arg.ignored(true, false),
};

export const csrArgs = {
  private_key: source('The key that the request is for'),
  private_key_passphrase: passphrase('that key'),
  digest,
  encoding: pemOrDer,
  subject,
  algorithm,
  public_key: arg.ignored(),
  version: arg.ignored(1, 3),
  text: arg.ignored(true, false),
  fields,
};

export const crlArgs = {
  ...signerArgs,
  signing_private_key: source('The key that signs'),
  revoked: arg
    .list(arg.mapping)
    .default([])
    .describe(
      'Each has `certificate` or `serial_number`, and may have `not_after`, `revocation_date` and `extensions`.',
    ),
  include_expired: arg.flag.default(false).describe('List certificates that have expired too.'),
  days_valid: arg.count.default(100).describe('In how many days the next list is due.'),
  digest,
  encoding: pemOrDer,
  extensions: arg.mapping.default(new Map()).describe('Those of the list. In a state, `cRLNumber: auto` counts up.'),
  text: arg.ignored(true, false),
};

type Parsed<Shape extends z.core.$ZodShape> = z.output<z.ZodObject<Shape>>;
export type IssuingArgs = Parsed<typeof issuingArgs>;
export type CertificateArgs = Parsed<typeof certificateArgs>;
export type CsrArgs = Parsed<typeof csrArgs>;
export type CrlArgs = Parsed<typeof crlArgs>;

const OLDER_NAMES = new Map(Object.entries({ ...OLDER_NAME_ARGUMENTS, ...OLDER_EXTENSION_NAMES, algorithm: 'digest' }));

export const withPresentNames = (given: Mapping): Mapping =>
  new Map([...given].map(([key, value]) => [OLDER_NAMES.get(str(key)) ?? key, value]));

export const isField = (key: Value, extensions = OF_CERTIFICATE): boolean =>
  NAME_ARGUMENTS.includes(str(key)) || extensions.includes(str(key));

export const unknownFields = (given: Mapping, extensions?: string[]): string[] =>
  [...withPresentNames(given).keys()].filter((key) => !isField(key, extensions)).map(str);
