import type { Name } from '@peculiar/asn1-x509';
import { type ApplyContext, arg, argsInOrder, isFile, parseOptions } from '@saltern/kit';
import { type LooseRecord, lookup, mapping, str, UserError } from '@saltern/values';
import type * as z from 'zod';
import { certificateArgs, crlArgs, csrArgs, type IssuingArgs, unknownFields } from './arguments.ts';
import { describeExtensions, differences, extensionChanges, OF_REQUEST } from './extensions/all.ts';
import { hexPairs, inDays } from './formats/der.ts';
import {
  type Cert,
  type Claims,
  chainIn,
  checkPackaging,
  crlFormat,
  csrFormat,
  findChain,
  type StoredChain,
  writeChain,
} from './formats/documents.ts';
import { isSameKey } from './formats/keys.ts';
import { sourceBytes } from './formats/pem.ts';
import { PassphraseError } from './formats/pkcs12.ts';
import { type Digest, digestOf, isSignedBy, type Signed } from './formats/signatures.ts';
import { draftCertificate, draftRequest, privateKeyAt, signingKeyOf, signRequest } from './issue.ts';
import { keepKey, managedKeyArgs } from './key-states.ts';
import { defineRehearsed, fileArgs, keep, type Verdict } from './managed-file.ts';
import { nameText } from './names.ts';
import { finalArguments, obtainCertificate } from './remote.ts';
import { draftList, signList } from './revoke.ts';

// In these changes, `undefined` is no change.

const changeTo = <T>(wanted: T, found: T): T | undefined => (wanted === found ? undefined : wanted);
const nameChange = (wanted: Name, found: Name): string | undefined => changeTo(nameText(wanted), nameText(found));
const digestChange = (wanted: Digest, found: Signed): Digest | undefined => changeTo(wanted, digestOf(found) ?? wanted);
const isAny = (changes: LooseRecord): boolean => mapping(changes).size > 0;

const claimChanges = (wanted: Claims, found: Claims): LooseRecord => ({
  private_key: !isSameKey(wanted.key, found.key) || undefined,
  subject_name: nameChange(wanted.subject, found.subject),
  extensions: extensionChanges(found.extensions, wanted.extensions),
});

const managedArgs = argsInOrder(
  `name days_remaining ca_server signing_policy encoding append_certs copypath prepend_cn digest signing_private_key
  signing_private_key_passphrase signing_cert public_key private_key private_key_passphrase csr subject serial_number
  not_before not_after days_valid pkcs12_passphrase pkcs12_encryption_compat pkcs12_friendlyname`,
  {
    ...fileArgs,
    ...certificateArgs,
    days_remaining: arg.count
      .default(90)
      .describe('Renew it when it has fewer days left. Keep it below `days_valid`, or each run renews it.'),
    managed_private_key: arg.mapping
      .optional()
      .describe(
        'From older trees: the arguments of `private_key_managed` for its key, which is made if it is missing. ' +
          '`new` is refused.',
      ),
  },
);

type ManagedArgs = z.output<typeof managedArgs>;

function certificateChanges({ host: { files } }: ApplyContext, args: IssuingArgs, found: Cert): LooseRecord {
  const wanted = draftCertificate(files, args, found.serial);
  return {
    digest: digestChange(args.digest, found),
    serial_number: wanted.serial === found.serial ? undefined : args.serial_number,
    not_before: +wanted.notBefore === +found.notBefore ? undefined : args.not_before,
    not_after: +wanted.notAfter === +found.notAfter ? undefined : args.not_after,
    signing_private_key: (wanted.authority && !isSignedBy(found, wanted.authority.key)) || undefined,
    issuer_name: nameChange(wanted.issuer, found.issuer),
    ...claimChanges(wanted, found),
  };
}

function storedIn(old: Buffer, passphrase?: string): StoredChain | 'locked' | undefined {
  try {
    return findChain(old, passphrase);
  } catch (error) {
    if (error instanceof PassphraseError) return 'locked';
    throw error;
  }
}

async function judgeCertificate(args: ManagedArgs, context: ApplyContext, old?: Buffer): Promise<Verdict> {
  const { files } = context.host;
  const isBundle = args.encoding === 'pkcs12';
  checkPackaging(args, args.append_certs.length > 0, args.private_key !== undefined);
  const appended = () => args.append_certs.flatMap((one) => chainIn(sourceBytes(files, one)));
  async function contents(kept?: Cert): Promise<Buffer> {
    const key = isBundle ? privateKeyAt(files, args.private_key ?? null, args.private_key_passphrase) : undefined;
    const chain = appended();
    return writeChain([kept ?? (await obtainCertificate(context, args)), ...chain], args, key);
  }
  const stored = old && storedIn(old, args.pkcs12_passphrase);
  if (stored === undefined) return { changes: { replaced: args.name }, contents };
  if (stored === 'locked') return { changes: { pkcs12_passphrase: true }, contents };

  const [found, ...chain] = stored.certificates;
  const final = await finalArguments(context, args);
  if (!args.ca_server) signingKeyOf(files, final);
  const substance = {
    expiration: found.notAfter < inDays(args.days_remaining) || undefined,
    ...certificateChanges(context, final, found),
  };
  const bytesOf = (all: Cert[]) => Buffer.concat(all.map(({ der }) => der));
  const staysBundle = isBundle && stored.encoding === 'pkcs12';
  const form = {
    encoding: changeTo(args.encoding, stored.encoding),
    pkcs12_friendlyname: staysBundle
      ? changeTo(args.pkcs12_friendlyname || null, stored.friendlyName ?? null)
      : undefined,
    pkcs12_passphrase: (staysBundle && Boolean(args.pkcs12_passphrase) && !stored.isEncrypted) || undefined,
    additional_certs: !bytesOf(chain).equals(bytesOf(appended())) || undefined,
  };
  return {
    changes: { ...form, ...substance },
    isRenewal: true,
    contents: () => contents(isAny(substance) ? undefined : found),
  };
}

/** Makes the key of `managed_private_key` if there is none, and gives the arguments with that key. */
async function withOwnKey(args: ManagedArgs, context: ApplyContext, isPreview: boolean): Promise<ManagedArgs> {
  if (args.managed_private_key === undefined) return args;
  const warn = (message: string) => context.log.warn(message);
  const key = parseOptions(
    managedKeyArgs,
    new Map([['name', args.name], ...args.managed_private_key]),
    warn,
    'managed_private_key',
  );
  if (key.new)
    throw new UserError("'new' in managed_private_key is not supported: use private_key_managed with prereq");
  if (!isFile(context.host.files, key.name)) {
    const { result, comment = '' } = await keepKey(key, context, isPreview);
    if (result === false) throw new UserError(comment);
  }
  return { ...args, private_key: key.name, private_key_passphrase: key.passphrase };
}

const certificate_managed = defineRehearsed(
  {
    doc:
      'Ensures that a file holds a certificate with this key, subject and extensions, signed here or by `ca_server`. ' +
      'It is issued again when any of them, its issuer, its digest or a stated time changes, or when it is ' +
      'about to expire.\n\n' +
      'Without `signing_cert` it signs itself. A change of `encoding` or `append_certs` keeps the ' +
      'certificate. A PEM key in the same file stays in front of it.\n\n' +
      "Owner and mode are `file.managed`'s work, and appear as a second result under the same ID. A change " +
      'to them alone sets off no `watch`.\n\n' +
      'A PKCS#12 file gets mode 0600 if it is new, and is otherwise closed to others. Only the key in it is ' +
      'encrypted. One that uses RC2 cannot be read.\n\n' +
      "The arguments are those of Salt's `x509_v2`. These of its first `x509` module work too: `bits`, " +
      '`algorithm`, long names such as `commonName` and `X509v3 Basic Constraints`, a private key as ' +
      '`public_key`, `backup: True`, `nsComment` and `nsCertType`. Unless the setting `features` has ' +
      "`x509_v2: true`, a certificate with `csr` and no subject of its own takes the request's.\n\n" +
      'A word that an extension does not know, a request with a wrong signature and a `signing_policy` that ' +
      'does not exist are errors. Names of the kind `otherName` cannot be written.',
    examples: [
      `/etc/pki/www.crt:
  x509.certificate_managed:
    - ca_server: ca
    - signing_policy: www
    - private_key: /etc/pki/www.key
    - CN: www.example.com
    - subjectAltName: DNS:www.example.com
    - days_remaining: 30`,
    ],
    args: managedArgs,
    keywords: 'fields',
    unused: ({ fields }) => unknownFields(fields),
  },
  async (given, context, isPreview) => {
    const args = await withOwnKey(given, context, isPreview);
    const judge = (old?: Buffer) => judgeCertificate(args, context, old);
    return keep(context, isPreview, { noun: 'certificate', args, holdsKey: args.encoding === 'pkcs12', judge });
  },
);

const csr_managed = defineRehearsed(
  {
    doc:
      'Ensures that a file holds a certificate signing request with this key, subject and extensions.\n\n' +
      'It fails if the file holds a private key.',
    examples: [
      '/etc/pki/www.csr:\n  x509.csr_managed:\n    - private_key: /etc/pki/www.key\n    - CN: www.example.com',
    ],
    args: argsInOrder('name private_key private_key_passphrase digest encoding subject', { ...fileArgs, ...csrArgs }),
    keywords: 'fields',
    unused: ({ fields }) => unknownFields(fields, OF_REQUEST),
  },
  (args, context, isPreview) => {
    const draft = () => draftRequest(context.host.files, args);
    const contents = (kept?: Buffer) => csrFormat.write(kept ?? signRequest(draft(), args), args.encoding);
    function judge(old?: Buffer): Verdict {
      const found = old && csrFormat.find(old);
      if (!found) return { changes: { replaced: args.name }, contents };
      const substance = { digest: digestChange(args.algorithm ?? args.digest, found), ...claimChanges(draft(), found) };
      const changes = { ...substance, encoding: changeTo(args.encoding, found.encoding) };
      return { changes, isRenewal: true, contents: () => contents(isAny(substance) ? undefined : found.der) };
    }
    return keep(context, isPreview, { noun: 'certificate signing request', args, judge });
  },
);

const managedListArgs = argsInOrder(
  'name signing_private_key revoked days_remaining signing_cert signing_private_key_passphrase include_expired days_valid digest encoding extensions',
  {
    ...fileArgs,
    ...crlArgs,
    days_remaining: arg.count.default(30).describe('Renew it when the next is due in fewer days; 0 never does.'),
  },
);

function judgeList(args: z.output<typeof managedListArgs>, context: ApplyContext, old?: Buffer): Verdict {
  const found = old && crlFormat.find(old);
  const number = BigInt(str(lookup(describeExtensions(found?.extensions ?? []), 'cRLNumber:value') ?? 0));
  function draft(step: bigint) {
    const extensions = new Map(args.extensions);
    if (extensions.get('cRLNumber') === 'auto') extensions.set('cRLNumber', number + step);
    return draftList(context, { ...args, extensions }, found);
  }
  const contents = (kept?: Buffer) => crlFormat.write(kept ?? signList(draft(1n), args), args.encoding);
  if (!found) return { changes: { replaced: args.name }, contents };
  const wanted = draft(0n);
  const substance = {
    digest: digestChange(args.digest, found),
    expiration: (args.days_remaining > 0 && (found.nextUpdate ?? 0) < inDays(args.days_remaining)) || undefined,
    issuer_name: nameChange(wanted.issuer, found.issuer),
    public_key: !isSignedBy(found, wanted.key) || undefined,
    revocations: differences(
      found.revoked,
      wanted.revoked,
      ({ serial }) => hexPairs(serial),
      (a, b) => +a.date === +b.date && !extensionChanges(a.extensions, b.extensions),
    ),
    extensions: extensionChanges(found.extensions, wanted.extensions),
  };
  const changes = { ...substance, encoding: changeTo(args.encoding, found.encoding) };
  return { changes, isRenewal: true, contents: () => contents(isAny(substance) ? undefined : found.der) };
}

const crl_managed = defineRehearsed(
  {
    doc:
      'Ensures that a file holds a current certificate revocation list with these entries.\n\n' +
      'An entry keeps its first date, unless `revocation_date` gives another. The nested form of `revoked` ' +
      "with `reason`, from Salt's first `x509` module, works too. The state fails if the file holds a " +
      'private key.',
    examples: [
      `/etc/pki/ca.crl:
  x509.crl_managed:
    - signing_private_key: /etc/pki/ca.key
    - signing_cert: /etc/pki/ca.crt
    - revoked:
      - certificate: /etc/pki/issued/old.crt
        extensions: {CRLReason: keyCompromise}`,
    ],
    args: managedListArgs,
  },
  (args, context, isPreview) =>
    keep(context, isPreview, {
      noun: 'certificate revocation list',
      args,
      judge: (old) => judgeList(args, context, old),
    }),
);

export const states = { certificate_managed, crl_managed, csr_managed };
