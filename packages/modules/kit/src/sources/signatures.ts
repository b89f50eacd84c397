import { join, resolve } from 'node:path';
import { arg } from '@saltern/arguments';
import type { ReadContext } from '@saltern/engine';
import { complaintOf, isDirectory, isFile } from '@saltern/host';
import { isTruthy, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { withoutPassword } from '../network/http-client.ts';
import type { DownloadOptions } from './download.ts';
import { findSource } from './locate.ts';

/** Salt's arguments for a signed source or file of sums. `openSource` obeys them. */
export const signatureArgs = {
  signature: arg
    .of('URL', 'list of URLs', 'boolean')
    .optional()
    .describe(`A detached signature of the source, or True if it holds its own.

\`gpg\` on the minion checks it before anything is written. Any key in \`keyring\` or \`gnupghome\` counts, unless it has expired or is revoked.`),
  source_hash_sig: arg
    .of('URL', 'list of URLs', 'boolean')
    .optional()
    .describe('The same for the file of sums that `source_hash` names.'),
  signed_by_any: arg.list(arg.text).optional().describe('Fingerprints of keys, of which one must have signed.'),
  signed_by_all: arg.list(arg.text).optional().describe('Fingerprints of keys, which must all have signed.'),
  keyring: arg.text.optional().describe('The file with the only keys that count.'),
  gnupghome: arg.text.optional().describe("GnuPG's folder with the keys; else that of the minion's user."),
  sig_backend: z.literal('gpg', 'must be gpg').optional().describe('Only `gpg`.'),
};

export type SignatureRequest = z.output<z.ZodObject<typeof signatureArgs>> &
  DownloadOptions & { readonly saltenv?: string };

const UNVERIFIED = "The file's signature could not be verified";
const CLEAR_SIGNED = '-----BEGIN PGP SIGNED MESSAGE-----';
const ARMOUR_END = /-----END PGP (?:SIGNATURE|MESSAGE)-----/;

/** Whether a signature is asked for. Throws where an argument would have nothing to verify. */
export function asksForSignature(request: SignatureRequest): boolean {
  for (const name of ['signature', 'source_hash_sig', 'signed_by_any', 'signed_by_all', 'keyring'] as const) {
    const value = request[name];
    const isEmpty = value === '' || (Array.isArray(value) && value.length === 0);
    if (isEmpty) throw new UserError(`'${name}' is empty`, { hint: 'Give it a value, or leave it out.' });
  }
  const asks = isTruthy(request.signature) || isTruthy(request.source_hash_sig);
  if (asks || !(request.signed_by_any || request.signed_by_all)) return asks;
  throw new UserError("'signed_by_any' and 'signed_by_all' need a 'signature' or a 'source_hash_sig' to check");
}

function gpgCommand({ host, settings }: ReadContext, { keyring, gnupghome }: SignatureRequest): string[] {
  const { files } = host;
  const home = gnupghome || host.process.env.GNUPGHOME || join(host.process.home(), '.gnupg');
  const argv = ['gpg', '--batch', '--no-tty', '--no-auto-key-retrieve', '--trust-model', 'always', '--homedir'];
  if (keyring === undefined) {
    if (!isDirectory(files, home)) throw new UserError(`${UNVERIFIED}: there are no keys in ${home}`);
    return [...argv, files.realPath(home)];
  }
  const path = resolve(home, keyring);
  if (!isFile(files, path)) throw new UserError(`${UNVERIFIED}: there is no keyring ${path}`);
  // A home's own settings could add keys to the keyring's, or have it passed over.
  const bareHome = host.storage.makeFolder(join(settings.cachedir, 'gnupg'));
  return [...argv, bareHome, '--no-default-keyring', '--keyring', files.realPath(path)];
}

/** The fingerprints, of subkey and primary key, behind the signatures that are good. An expired or revoked one is not. */
function goodSigners(status: string): string[] {
  if (/^\[GNUPG:\] (BADSIG|BADARMOR|UNEXPECTED|ERROR proc_pkt)/m.test(status)) return [];
  return status.split(/^\[GNUPG:\] NEWSIG.*/m).flatMap((signature) => {
    const fields = /^\[GNUPG:\] VALIDSIG (.*)/m.exec(signature)?.[1]?.split(' ');
    return fields && /^\[GNUPG:\] GOODSIG /m.test(signature) ? [fields[0], fields[9]].flatMap((key) => key ?? []) : [];
  });
}

function requireSigners(signers: readonly string[], { signed_by_any, signed_by_all }: SignatureRequest): void {
  const hasSigned = (key: string): boolean => signers.includes(key.replace(/^0x|\s/gi, '').toUpperCase());
  if (signed_by_any && !signed_by_any.some(hasSigned)) {
    throw new UserError(`${UNVERIFIED}: None of the public keys listed in signed_by_any provided a valid signature`);
  }
  const lacking = signed_by_all?.find((key) => !hasSigned(key));
  if (lacking === undefined) return;
  throw new UserError(
    `${UNVERIFIED}: Public key ${lacking} has not provided a valid signature, but was listed in signed_by_all`,
  );
}

async function detachedPath(context: ReadContext, url: string, request: SignatureRequest): Promise<string> {
  const file = await findSource(context, url, request);
  if (file === undefined) throw new UserError(`Detached signature file ${withoutPassword(url)} not found`);
  return context.host.files.realPath(file.localPath);
}

/** GnuPG passes over text before and after the armour, which anyone may have added. */
function refuseUnsignedText({ host: { files } }: ReadContext, path: string): void {
  if ((files.readPart(path, 1)[0] ?? 0) >= 0x80 && !files.read(path)?.includes(CLEAR_SIGNED)) return;
  const [signed = '', ...rest] = (files.read(path)?.toString('latin1') ?? '').trim().split(ARMOUR_END);
  if (!signed.startsWith('-----BEGIN PGP ') || rest.length !== 1 || rest[0] !== '') {
    throw new UserError(`${UNVERIFIED}: it holds text that is not signed`);
  }
}

/** Throws unless a file that no other user can change is signed as asked. `signature` is True, a URL or several. */
export async function verifySignature(
  context: ReadContext,
  path: string,
  signature: Value,
  request: SignatureRequest,
): Promise<void> {
  const operands: string[][] = [];
  if (signature === true) operands.push([path]);
  else for (const url of [signature].flat()) operands.push([await detachedPath(context, str(url), request), path]);
  const argv = [...gpgCommand(context, request), '--status-fd', '1', '--verify', '--'];
  const signers: string[] = [];
  let complaint = '';
  for (const files of operands) {
    const result = await context.host.commands.query([...argv, ...files]);
    // The exit status also counts signatures of keys that we lack, beside which a good one is enough.
    signers.push(...goodSigners(result.stdout));
    complaint = complaintOf(result);
  }
  if (signers.length === 0) throw new UserError(`${UNVERIFIED}: The signature could not be verified.\n${complaint}`);
  requireSigners(signers, request);
}

/** As `verifySignature`, for a file that is used as it is. */
export async function verifyWhole(context: ReadContext, path: string, request: SignatureRequest): Promise<void> {
  await verifySignature(context, path, request.signature ?? null, request);
  if (request.signature === true) refuseUnsignedText(context, path);
}

/** Of a verified file that holds its own signature, only what the signature covers. */
export async function signedText(context: ReadContext, path: string, request: SignatureRequest): Promise<string> {
  const argv = [...gpgCommand(context, request), '--output', '-', '--verify', '--', path];
  return (await context.host.commands.query(argv)).stdout;
}
