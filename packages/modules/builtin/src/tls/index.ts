import { join } from 'node:path';
import type { Name } from '@peculiar/asn1-x509';
import {
  arg,
  type Context,
  defineFunction,
  defineState,
  PRIVATE_MODE,
  perform,
  refused,
  secret,
  settled,
  step,
} from '@saltern/kit';
import { formatIp, parseIp } from '@saltern/text';
import { integer, isTruthy, lookup, mapping, str } from '@saltern/values';
import * as z from 'zod';
import { source } from '../x509/arguments.ts';
import { describeExtensions } from '../x509/extensions/all.ts';
import { listOf } from '../x509/extensions/notation.ts';
import { certificatePem } from '../x509/formats/documents.ts';
import { newKey, writePrivateKey } from '../x509/formats/keys.ts';
import { algorithmName, DIGEST_NAMES } from '../x509/formats/signatures.ts';
import { certificateAt, issueCertificate } from '../x509/issue.ts';
import { attributeName, attributesOf } from '../x509/names.ts';
import { fingerprint } from '../x509/read.ts';

const cacert_path = arg.text
  .optional()
  .describe('In place of the setting `ca.cert_base_path`, which is /etc/pki by default.');

async function basePath({ functions }: Context, given?: string): Promise<string> {
  const path = given ?? (await functions.call('config.option', ['ca.cert_base_path'], new Map()));
  return isTruthy(path) ? str(path) : '/etc/pki';
}

const cert_base_path = defineFunction({
  doc: 'The folder under which `tls.create_self_signed_cert` writes.',
  args: z.object({ cacert_path }),
  run: (args, context) => basePath(context, args.cacert_path),
});

const part = (usual: string) => arg.text.default(usual).describe('Of the subject.');

const create_self_signed_cert = defineFunction({
  doc: 'Writes an RSA key and a certificate that it signs itself, as `CN.key` and `CN.crt` in /etc/pki/tls/certs.',
  examples: ["salt 'api1' tls.create_self_signed_cert CN=api1.example.com"],
  args: z.object({
    tls_dir: arg.text.default('tls').describe('The folder between the base path and `certs`.'),
    bits: arg.count.default(2048).describe("The key's size."),
    days: arg.count.default(365).describe('For how many days it is valid.'),
    CN: part('localhost'),
    C: part('US'),
    ST: part('Utah'),
    L: part('Salt Lake City'),
    O: part('SaltStack'),
    OU: arg.text.optional().describe('Of the subject.'),
    emailAddress: arg.text.optional().describe('Of the subject.'),
    cacert_path,
    cert_filename: arg.text.optional().describe("The files' name, in place of `CN`."),
    digest: arg
      .oneOf(...DIGEST_NAMES)
      .default('sha256')
      .describe('The hash that is signed.'),
    replace: arg.flag.default(false).describe('Replace a certificate that is there, and its key.'),
  }),
  async run({ CN, C, ST, L, O, OU, emailAddress: MAIL, digest, ...args }, context) {
    const name = args.cert_filename || CN;
    const folder = join(await basePath(context, args.cacert_path), args.tls_dir, 'certs');
    const [keyPath, path] = [join(folder, `${name}.key`), join(folder, `${name}.crt`)];
    if (!args.replace && context.host.files.status(path)) return `Certificate "${name}" already exists`;
    const key = writePrivateKey(await newKey('rsa', args.bits), 'pem').toString();
    const fields = mapping({ CN, C, ST, L, O, OU, MAIL });
    const made = issueCertificate(context, {
      signing_private_key: key,
      days_valid: args.days,
      digest,
      fields,
      prepend_cn: false,
    });
    await perform(context, [
      step.folder(folder),
      step.write(keyPath, secret(key), { mode: PRIVATE_MODE }),
      step.write(path, certificatePem(made)),
    ]);
    return `Created Private Key: "${keyPath}" Created Certificate: "${path}"`;
  },
});

const partsOf = (name: Name): Record<string, string> =>
  Object.fromEntries(
    attributesOf(name).map(({ type, value }) => [
      attributeName(type)?.replace('MAIL', 'emailAddress') ?? type,
      value.toString(),
    ]),
  );

/** As OpenSSL prints it. */
function altNameText(name: string): string {
  const address = name.startsWith('IP:') && parseIp(name.slice(3));
  return address ? `IP Address:${formatIp(address)}` : name.replace(/^mail:/, 'email:');
}

const cert_info = defineFunction({
  doc:
    "A certificate's subject, issuer, fingerprint, names and times, which are seconds since 1970.\n\n" +
    '`extensions` has only `basicConstraints`, `subjectKeyIdentifier` and `subjectAltName`. ' +
    '`x509.read_certificate` has them all.',
  examples: ["salt 'www1' tls.cert_info /etc/pki/www.crt"],
  args: z.object({
    cert: source('The certificate'),
    digest: arg
      .oneOf('md5', ...DIGEST_NAMES)
      .default('sha256')
      .describe('The hash of the fingerprint.'),
  }),
  run({ cert, digest }, { host }) {
    const found = certificateAt(host.files, cert);
    const extensions = describeExtensions(found.extensions);
    const names = listOf(lookup(extensions, 'subjectAltName:value')).map((name) => altNameText(str(name)));
    const [isCa, depth] = [
      lookup(extensions, 'basicConstraints:ca'),
      lookup(extensions, 'basicConstraints:pathlen') ?? null,
    ];
    return {
      fingerprint: fingerprint(digest.replace('_', '-'), found),
      subject: partsOf(found.subject),
      issuer: partsOf(found.issuer),
      serial_number: integer(found.serial),
      not_before: found.notBefore.getTime() / 1000,
      not_after: found.notAfter.getTime() / 1000,
      extensions: {
        basicConstraints:
          isCa === undefined ? undefined : `CA:${isCa ? 'TRUE' : 'FALSE'}${depth === null ? '' : `, pathlen:${depth}`}`,
        subjectKeyIdentifier: lookup(extensions, 'subjectKeyIdentifier:value'),
        subjectAltName: names.join(', ') || undefined,
      },
      subject_alt_names: names[0] && names.flatMap((name) => /^(?:DNS|IP Address):(.*)/.exec(name)?.[1] ?? []),
      signature_algorithm: algorithmName(found),
    };
  },
});

/** As Python prints a span of time. */
function spanText(seconds: number): string {
  const days = Math.floor(seconds / 86_400);
  const clock = new Date(seconds * 1000).toISOString().slice(11, 19).replace(/^0/, '');
  return days === 0 ? clock : `${days} day${days === 1 ? '' : 's'}, ${clock}`;
}

const least = arg.seconds.default(0).describe('Adds to the time that it must have left.');

const valid_certificate = defineState({
  doc: 'Fails unless a certificate is valid now, and for some time to come. It changes nothing.',
  examples: ['/etc/pki/www.crt:\n  tls.valid_certificate:\n    - weeks: 2'],
  undoable: 'needless',
  args: z.object({
    name: arg.text.describe("The certificate's file."),
    weeks: least,
    days: least,
    hours: least,
    minutes: least,
    seconds: least,
  }),
  inspect: ({ name }, { host }) => ({ ...certificateAt(host.files, name), now: new Date() }),
  plan({ weeks, days, hours, minutes, seconds }, { notBefore, notAfter, now }) {
    if (now < notBefore) return refused('Certificate is not yet valid');
    if (now > notAfter) return refused('Certificate is expired');
    const left = (notAfter.getTime() - now.getTime()) / 1000;
    const needed = (((weeks * 7 + days) * 24 + hours) * 60 + minutes) * 60 + seconds;
    if (left < needed)
      return refused(`Certificate will expire in ${spanText(left)}, which is less than ${spanText(needed)}`);
    return settled(`Certificate is valid for ${spanText(left)}`);
  },
});

export const functions = { cert_base_path, cert_info, create_self_signed_cert };
export const states = { valid_certificate };
