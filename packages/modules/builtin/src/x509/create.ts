import { arg, argsInOrder, type Context, defineFunction, isFile, PRIVATE_MODE } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import {
  certificateArgs,
  crlArgs,
  csrArgs,
  keyArgs,
  keyEncoding,
  packagingArgs,
  passphrase,
  pemOrDer,
  source,
  unknownFields,
} from './arguments.ts';
import { OF_REQUEST } from './extensions/all.ts';
import { chainIn, checkPackaging, crlFormat, csrFormat, writeChain } from './formats/documents.ts';
import { newKey, writePrivateKey } from './formats/keys.ts';
import { entriesOfType, isPrivate, pemEntries, pemText, sourceBytes } from './formats/pem.ts';
import { certificateAt, draftRequest, privateKeyAt, signRequest } from './issue.ts';
import { obtainCertificate } from './remote.ts';
import { draftList, signList } from './revoke.ts';

// The functions that make, convert and write.

const raw = arg.flag.default(false).describe('Return bytes, and not text or base64.');
const path = arg.text.optional().describe('Write it to this file, and do not return it.');

/** A new file is private, as in Salt. One that gets a key is closed to others, whatever it was. */
function save({ host: { files } }: Context, file: string, data: Buffer | string, holdsKey: boolean): void {
  const mode = files.status(file)?.mode ?? PRIVATE_MODE;
  files.write(file, data, { mode: holdsKey ? mode & ~0o007 : mode });
}

interface Delivery {
  readonly encoding: string;
  readonly raw: boolean;
  readonly path?: string;
}

const returned = (data: Buffer, { encoding, raw }: Delivery): Buffer | string =>
  raw ? data : data.toString(encoding.endsWith('pem') ? 'utf8' : 'base64');

function deliver(context: Context, noun: string, data: Buffer, how: Delivery): Buffer | string {
  if (how.path === undefined) return returned(data, how);
  save(context, how.path, data, noun === 'Private key' || how.encoding === 'pkcs12');
  return `${how.encoding === 'pem' ? 'PEM' : noun} written to ${how.path}`;
}

function warnOf({ log }: Context, unknown: readonly string[]): void {
  for (const name of unknown) log.warn(`Saltern does not act on the argument '${name}'`);
}

const create_private_key = defineFunction({
  doc: 'Makes a private key. Without `path` the key is the result, which the master keeps with the job.',
  examples: ["salt 'www1' x509.create_private_key algo=ec path=/etc/pki/www.key"],
  args: argsInOrder('algo keysize passphrase encoding pkcs12_encryption_compat path raw', { ...keyArgs, path, raw }),
  async run(args, context) {
    const key = await newKey(args.algo ?? 'rsa', args.bits ?? args.keysize);
    return deliver(
      context,
      'Private key',
      writePrivateKey(key, args.encoding, args.passphrase, args.pkcs12_encryption_compat),
      args,
    );
  },
});

const create_certificate = defineFunction({
  doc: 'Makes a certificate, signed by a key of this minion or by `ca_server`.',
  examples: ["salt 'ca' x509.create_certificate signing_private_key=/etc/pki/ca.key CN=Shop path=/etc/pki/ca.crt"],
  args: argsInOrder(
    'ca_server signing_policy encoding append_certs pkcs12_passphrase pkcs12_encryption_compat pkcs12_friendlyname path overwrite raw',
    {
      ...certificateArgs,
      path,
      raw,
      overwrite: arg.flag.default(true).describe('With False, a file at `path` is kept.'),
    },
  ),
  keywords: 'fields',
  async run(args, context) {
    const { files } = context.host;
    warnOf(context, unknownFields(args.fields));
    if (args.path && !args.overwrite && isFile(files, args.path))
      return `The file at ${args.path} exists and overwrite was set to false`;
    const chain = args.append_certs.flatMap((one) => chainIn(sourceBytes(files, one)));
    const key = args.private_key ? privateKeyAt(files, args.private_key, args.private_key_passphrase) : undefined;
    checkPackaging(args, chain.length > 0, key !== undefined);
    return deliver(
      context,
      'Certificate',
      writeChain([await obtainCertificate(context, args), ...chain], args, key),
      args,
    );
  },
});

const create_csr = defineFunction({
  doc: 'Makes a certificate signing request.',
  examples: ["salt 'www1' x509.create_csr /etc/pki/www.key CN=www.example.com"],
  args: argsInOrder('private_key private_key_passphrase digest encoding path raw', { ...csrArgs, path, raw }),
  keywords: 'fields',
  run(args, context) {
    warnOf(context, unknownFields(args.fields, OF_REQUEST));
    return deliver(
      context,
      'CSR',
      csrFormat.write(signRequest(draftRequest(context.host.files, args), args), args.encoding),
      args,
    );
  },
});

const create_crl = defineFunction({
  doc: 'Makes a certificate revocation list.',
  examples: ["salt 'ca' x509.create_crl /etc/pki/ca.key '[{certificate: /etc/pki/old.crt}]' /etc/pki/ca.crt"],
  args: argsInOrder(
    'signing_private_key revoked signing_cert signing_private_key_passphrase include_expired days_valid digest encoding extensions path raw',
    { ...crlArgs, path, raw },
  ),
  run: (args, context) =>
    deliver(context, 'CRL', crlFormat.write(signList(draftList(context, args), args), args.encoding), args),
});

const encode_certificate = defineFunction({
  doc: 'A certificate in another encoding, or with its chain.',
  args: argsInOrder('certificate encoding append_certs private_key private_key_passphrase', {
    certificate: source('The certificate'),
    private_key: source('For `pkcs12`, its private key').optional(),
    private_key_passphrase: passphrase('that key'),
    ...packagingArgs,
    raw,
  }),
  run(args, { host: { files } }) {
    if (args.private_key && args.encoding !== 'pkcs12')
      throw new UserError('Embedding private keys is only supported for pkcs12 encoding');
    const chain = args.append_certs.flatMap((one) => chainIn(sourceBytes(files, one)));
    const key = args.private_key ? privateKeyAt(files, args.private_key, args.private_key_passphrase) : undefined;
    return returned(writeChain([certificateAt(files, args.certificate), ...chain], args, key), args);
  },
});

const encode_private_key = defineFunction({
  doc: 'A private key in another encoding, or with another passphrase. The master keeps the result with the ' + 'job.',
  args: z.object({
    private_key: source('The key'),
    encoding: keyEncoding,
    passphrase: passphrase('the result'),
    private_key_passphrase: passphrase('the key as it is'),
    pkcs12_encryption_compat: keyArgs.pkcs12_encryption_compat,
    raw,
  }),
  run(args, { host: { files } }) {
    const key = privateKeyAt(files, args.private_key, args.private_key_passphrase);
    return returned(writePrivateKey(key, args.encoding, args.passphrase, args.pkcs12_encryption_compat), args);
  },
});

const encode_csr = defineFunction({
  doc: 'A certificate signing request in another encoding.',
  args: z.object({ csr: source('The request'), encoding: pemOrDer, raw }),
  run: (args, { host }) =>
    returned(csrFormat.write(csrFormat.read(sourceBytes(host.files, args.csr)).der, args.encoding), args),
});

const encode_crl = defineFunction({
  doc: 'A certificate revocation list in another encoding.',
  args: z.object({ crl: source('The list'), encoding: pemOrDer, raw }),
  run: (args, { host }) =>
    returned(crlFormat.write(crlFormat.read(sourceBytes(host.files, args.crl)).der, args.encoding), args),
});

const write_pem = defineFunction({
  doc: 'Writes a PEM entry to a file, with its line ends put right.',
  args: z.object({
    text: source('The entry'),
    path: arg.text.describe('The file.'),
    overwrite: arg.flag
      .default(true)
      .describe("With False and `pem_type=CERTIFICATE`, the file's key and DH parameters are kept."),
    pem_type: arg.text.optional().describe('The kind of entry, such as `CERTIFICATE`.'),
  }),
  run({ text, path: file, overwrite, pem_type }, context) {
    const { files } = context.host;
    const [entry] = entriesOfType(sourceBytes(files, text), pem_type);
    const old = pemEntries((!overwrite && pem_type === 'CERTIFICATE' && files.read(file)) || Buffer.alloc(0));
    const entries = [...old.filter(isPrivate), entry, ...old.filter(({ label }) => label === 'DH PARAMETERS')];
    save(context, file, entries.map(pemText).join(''), entries.some(isPrivate));
    return `PEM written to ${file}`;
  },
});

export const functions = {
  create_certificate,
  create_crl,
  create_csr,
  create_private_key,
  encode_certificate,
  encode_crl,
  encode_csr,
  encode_private_key,
  write_pem,
};
