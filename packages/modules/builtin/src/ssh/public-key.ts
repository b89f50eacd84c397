import { createHash } from 'node:crypto';
import { arg } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

/** A line of authorized_keys. */
export interface PublicKey {
  readonly options: readonly string[];
  readonly enc: string;
  readonly key: string;
  readonly comment: string;
}

export const INVALID_KEY = 'Invalid public ssh key, most likely has spaces or invalid syntax';

const TYPE = String.raw`(?:sk-)?(?:ssh|ecdsa)-[\w@.-]+`;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"`;
const OPTIONS = String.raw`(?:[^\s"]|${QUOTED})+`;
const KEY_LINE = new RegExp(String.raw`^(?:(${OPTIONS})\s+)??(${TYPE})\s+(\S+)(?:\s+(.*))?$`, 's');
const ONE_OPTION = new RegExp(`(?:[^,"]|${QUOTED})+`, 'g');

const SHORT_TYPES = new Map([
  ['r', 'ssh-rsa'],
  ['rsa', 'ssh-rsa'],
  ['d', 'ssh-dss'],
  ['dsa', 'ssh-dss'],
  ['dss', 'ssh-dss'],
  ['e', 'ecdsa-sha2-nistp256'],
  ['ecdsa', 'ecdsa-sha2-nistp256'],
  ['ed25519', 'ssh-ed25519'],
]);

export function keyType(enc: string): string {
  const type = SHORT_TYPES.get(enc) ?? enc;
  if (!new RegExp(`^${TYPE}$`).test(type)) throw new UserError(`Incorrect encryption key type '${enc}'.`);
  return type;
}

export function parsePublicKey(line: string): PublicKey | undefined {
  const text = line.trim();
  const [, options = '', enc, key, comment = ''] = (text.startsWith('#') ? null : KEY_LINE.exec(text)) ?? [];
  return enc && key ? { options: options.match(ONE_OPTION) ?? [], enc, key, comment } : undefined;
}

export const formatPublicKey = ({ options, enc, key, comment }: PublicKey): string =>
  [options.join(','), enc, key, comment].filter(Boolean).join(' ');

/** Throws unless sshd would read the key's line as this one key. */
export function checkedKey(wanted: PublicKey): PublicKey {
  const line = formatPublicKey(wanted);
  if (/[\r\n\0]/.test(line)) throw new UserError('An SSH key, its options and its comment must not hold a line break');
  if (!/^[A-Za-z0-9+/]+=*$/.test(wanted.key)) throw new UserError(INVALID_KEY);
  if (parsePublicKey(line)?.key !== wanted.key) {
    throw new UserError(`The options of an SSH key may hold blanks only within quotes: ${wanted.options.join(',')}`);
  }
  return wanted;
}

export const hashTypeArg = arg.text
  .transform((name) => name.toLowerCase())
  .pipe(z.enum(['md5', 'sha1', 'sha256', 'sha384', 'sha512'], 'must be md5, sha1, sha256, sha384 or sha512'))
  .default('sha256')
  .meta({ type: 'text' })
  .describe('The hash of fingerprints.');

const digestOf = (key: string, hashType: string): Buffer => createHash(hashType).update(key, 'base64').digest();

/** As Salt writes one: pairs of hex digits with colons between them. */
export const fingerprintOf = (key: string, hashType: string): string =>
  digestOf(key, hashType)
    .toString('hex')
    .replace(/..(?!$)/g, '$&:');

/** Takes Salt's form, and the `SHA256:` and `MD5:` forms that ssh-keygen prints. */
export function hasFingerprint(key: string, fingerprint: string, hashType: string): boolean {
  if (fingerprint.startsWith('SHA256:'))
    return digestOf(key, 'sha256').equals(Buffer.from(fingerprint.slice(7), 'base64'));
  const isMd5 = fingerprint.startsWith('MD5:');
  return fingerprintOf(key, isMd5 ? 'md5' : hashType) === fingerprint.slice(isMd5 ? 4 : 0).toLowerCase();
}
