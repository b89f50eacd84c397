import { createHmac, randomBytes } from 'node:crypto';
import { isAbsolute } from 'node:path';
import {
  arg,
  type CommandReader,
  type EditedLines,
  lineArg,
  linesOf,
  type ReadOnlyHost,
  type Steps,
  textOf,
  wordArg,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { type KeyFile, openSystemKeyFile, openUserKeyFile, saveKeyFile } from './key-file.ts';
import { checkedKey, fingerprintOf, hasFingerprint, hashTypeArg, keyType } from './public-key.ts';

export const hostnameArg = wordArg
  .refine((name) => !/^[@|]|,/.test(name), 'must be the name or address of one host')
  .describe('The name or address of the host.');

export const placeArgs = {
  user: arg.text.optional().describe("Whose file it is. Without a user, it is the machine's."),
  config: arg.text.optional().describe('The file: `.ssh/known_hosts` of the user, or /etc/ssh/ssh_known_hosts.'),
  port: arg.integer.optional().describe("The host's port, if it is not 22."),
};

export const hostKeyArgs = z.object({
  ...placeArgs,
  fingerprint: lineArg
    .optional()
    .describe(
      'Store only the offered key that has this fingerprint. `SHA256:...`, as `ssh-keygen -l` prints it, is ' +
        'accepted.',
    ),
  key: arg.text
    .optional()
    .describe('The key itself, so that the host is not asked. It needs `enc`, and wins over `fingerprint`.'),
  enc: arg.text.optional().describe('The type of the key.'),
  hash_known_hosts: arg.flag.default(true).describe("Write a hash in place of the host's name."),
  timeout: arg.integer.default(5).describe('How many seconds to wait for the host.'),
  fingerprint_hash_type: hashTypeArg,
});

type HostKeyRequest = z.output<typeof hostKeyArgs> & { readonly hostname: string };
type HostAddress = Pick<HostKeyRequest, 'hostname' | 'port'>;
type Place = Pick<HostKeyRequest, 'user' | 'config'>;
type HostKey = Readonly<{ hostname: string; enc: string; key: string; fingerprint?: string; port?: number }>;

export const configOf = ({ user, config }: Place): string =>
  config ?? (user ? '.ssh/known_hosts' : '/etc/ssh/ssh_known_hosts');

export function openKnownHosts(host: ReadOnlyHost, place: Place): KeyFile | undefined {
  const config = configOf(place);
  if (place.user) return openUserKeyFile(host, place.user, config);
  if (!isAbsolute(config)) throw new UserError('If not specifying a "user", specify an absolute "config".');
  return openSystemKeyFile(host, config);
}

/** As ssh looks a host up. */
const nameInFile = ({ hostname, port = 22 }: HostAddress): string =>
  (port === 22 ? hostname : `[${hostname}]:${port}`).toLowerCase();

const hashName = (name: string, salt: Buffer): string =>
  `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;

function standsFor(written: string, name: string): boolean {
  if (!written.startsWith('|1|')) return written.toLowerCase() === name;
  return hashName(name, Buffer.from(written.split('|')[2] ?? '', 'base64')) === written;
}

/** Lines marked `@revoked` or `@cert-authority` are no keys of a host, and are never touched. */
function parseHostKey(text: string): HostKey | undefined {
  const [hostname, enc, key] = text.trim().split(/\s+/);
  return hostname && enc && key && !/^[#@]/.test(hostname) ? { hostname, enc, key } : undefined;
}

export function knownKeys(lines: EditedLines, address: HostAddress, hashType = 'sha256'): HostKey[] {
  const name = nameInFile(address);
  return lines
    .flatMap((line) => parseHostKey(textOf(line)) ?? [])
    .filter(({ hostname }) => hostname.split(',').some((written) => standsFor(written, name)))
    .map((entry) => ({ ...entry, fingerprint: fingerprintOf(entry.key, hashType) }));
}

/** Takes the host's name off its keys, or those of some types. Other names on the same line stay. */
export function withoutHost(lines: EditedLines, address: HostAddress, types?: readonly string[]): EditedLines {
  const name = nameInFile(address);
  return lines.flatMap((line) => {
    const entry = parseHostKey(textOf(line));
    if (entry === undefined || (types && !types.includes(entry.enc))) return [line];
    const names = entry.hostname.split(',');
    const others = names.filter((written) => !standsFor(written, name)).join(',');
    if (others === entry.hostname) return [line];
    return others === '' ? [] : [textOf(line).replace(entry.hostname, () => others)];
  });
}

type KeyWish = Pick<HostKeyRequest, 'key' | 'fingerprint' | 'enc' | 'fingerprint_hash_type'>;

export function isWanted(entry: HostKey, { key, fingerprint, enc, fingerprint_hash_type }: KeyWish): boolean {
  if (key) return entry.key === key.trim();
  if (fingerprint) return hasFingerprint(entry.key, fingerprint, fingerprint_hash_type);
  return enc === undefined || entry.enc === keyType(enc);
}

/** The key that a request gives, if it gives one. */
export function givenKey({ hostname, key, enc, port }: HostKeyRequest): HostKey | undefined {
  if (!key) return undefined;
  if (!enc) throw new UserError('Required argument "enc" if using "key" argument.');
  const checked = checkedKey({ options: [], enc: keyType(enc), key: key.trim(), comment: '' });
  return { hostname, enc: checked.enc, key: checked.key, port: port === 22 ? undefined : port };
}

export async function scanHost(
  commands: CommandReader,
  { hostname, port = 22, enc, timeout, fingerprint_hash_type }: Omit<HostKeyRequest, 'hash_known_hosts'>,
): Promise<HostKey[]> {
  const options = ['-T', String(timeout), '-p', String(port), ...(enc ? ['-t', keyType(enc)] : [])];
  // Its exit status tells nothing in older versions; a host that is not reached just gives no lines.
  const { stdout } = await commands.query(['ssh-keyscan', ...options, '--', hostname]);
  const entries = linesOf(stdout).flatMap((line) => parseHostKey(line) ?? []);
  return entries.map((entry) => ({ ...entry, fingerprint: fingerprintOf(entry.key, fingerprint_hash_type) }));
}

/** The given key, or those that the host offers. */
export async function keysToLearn(commands: CommandReader, request: HostKeyRequest): Promise<HostKey[]> {
  const given = givenKey(request);
  if (given) return [given];
  const offered = await scanHost(commands, request);
  if (offered.length === 0) throw new UserError('Unable to receive remote host keys');
  // One key with the right fingerprint does not vouch for the others.
  const wanted = offered.filter((entry) => isWanted(entry, request));
  if (wanted.length > 0) return wanted;
  throw new UserError('Remote host public keys found but none of their fingerprints match the one you have provided');
}

/** Writes keys in place of the host's keys of the same types. */
export function learn(keyFile: KeyFile, request: HostKeyRequest, keys: readonly HostKey[]): Steps {
  const [name, types] = [nameInFile(request), keys.map(({ enc }) => enc)];
  const written = (): string => (request.hash_known_hosts ? hashName(name, randomBytes(20)) : name);
  const kept = withoutHost(keyFile.file.lines, request, types);
  return saveKeyFile(keyFile, [...kept, ...keys.map(({ enc, key }) => `${written()} ${enc} ${key}`)]);
}
