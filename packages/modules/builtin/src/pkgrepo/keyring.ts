import { createHash } from 'node:crypto';
import { UserError } from '@saltern/values';

/** One OpenPGP public key with its subkeys and signatures (RFC 9580, 10.1). */
export interface PublicKey {
  /** Of the key itself, and then of its subkeys. */
  readonly fingerprints: readonly string[];
  readonly bytes: Buffer;
}

const ARMOUR = /-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----/gs;
const [KEY_TAG, SUBKEY_TAG] = [6, 14];

function withoutArmour(bytes: Buffer): Buffer {
  const bodies = Array.from(bytes.toString('latin1').matchAll(ARMOUR), ([, body = '']) =>
    body.replace(/^\s*(\w+:.*|=.*)$/gm, ''),
  );
  return bodies.length > 0 ? Buffer.concat(bodies.map((body) => Buffer.from(body, 'base64'))) : bytes;
}

/** The packet at an offset (RFC 9580, 4.2). Those of a key never have a partial or open length. */
function packetAt(bytes: Buffer, at: number): { tag: number; start: number; end: number } | undefined {
  const [first = 0, second = 0, third = 0] = bytes.subarray(at, at + 3);
  const packet = (tag: number, start: number, length: number) =>
    start + length <= bytes.length ? { tag, start, end: start + length } : undefined;
  const counted = (tag: number, from: number, size: number) =>
    from + size <= bytes.length ? packet(tag, from + size, bytes.readUIntBE(from, size)) : undefined;
  if (first < 0x80) return undefined;
  if (first < 0xc0) return (first & 3) === 3 ? undefined : counted((first >> 2) & 15, at + 1, 1 << (first & 3));
  if (second < 192) return packet(first & 63, at + 2, second);
  if (second < 224) return packet(first & 63, at + 3, ((second - 192) << 8) + third + 192);
  return second === 255 ? counted(first & 63, at + 2, 4) : undefined;
}

/** RFC 9580, 5.5.4. */
function fingerprintOf(body: Buffer): string {
  const version = body[0] ?? 4;
  const head = Buffer.alloc(version > 4 ? 5 : 3, version > 4 ? 0x95 + version : 0x99);
  head.writeUIntBE(body.length % 256 ** (head.length - 1), 1, head.length - 1);
  return createHash(version > 4 ? 'sha256' : 'sha1')
    .update(head)
    .update(body)
    .digest('hex')
    .toUpperCase();
}

/** The keys in a binary or armoured file; none if it is anything else. */
export function keysIn(file: Buffer = Buffer.alloc(0)): PublicKey[] {
  const bytes = withoutArmour(file);
  const keys: { fingerprints: string[]; start: number }[] = [];
  for (let at = 0; at < bytes.length; ) {
    const packet = packetAt(bytes, at);
    if (packet?.tag === KEY_TAG) keys.push({ fingerprints: [], start: at });
    const key = keys.at(-1);
    if (packet === undefined || key === undefined) return [];
    if ([KEY_TAG, SUBKEY_TAG].includes(packet.tag))
      key.fingerprints.push(fingerprintOf(bytes.subarray(packet.start, packet.end)));
    at = packet.end;
  }
  return keys.map(({ fingerprints, start }, index) => ({
    fingerprints,
    bytes: bytes.subarray(start, keys[index + 1]?.start),
  }));
}

export function requireKeys(file: Buffer | undefined): PublicKey[] {
  const keys = keysIn(file);
  if (keys.length === 0) throw new UserError('The key is not an OpenPGP public key');
  return keys;
}

/** An id is the end of a fingerprint, or with keys after version 4 its beginning. */
export const hasId = ({ fingerprints }: PublicKey, id: string): boolean =>
  fingerprints.some((print) => (print.length > 40 ? print.startsWith(id) : print.endsWith(id)));

/** A renewed key takes the place of its older copy. */
export const withKeys = (kept: readonly PublicKey[], added: readonly PublicKey[]): PublicKey[] => [
  ...kept.filter(({ fingerprints: [own] }) => !added.some(({ fingerprints }) => fingerprints[0] === own)),
  ...added,
];

/** RFC 9580, 6.1. apt-key and older gpg cannot do without it. */
function checksumOf(bytes: Buffer): Buffer {
  let sum = 0xb704ce;
  for (const byte of bytes) {
    sum ^= byte << 16;
    for (let bit = 0; bit < 8; bit++) sum = sum & 0x800000 ? (sum << 1) ^ 0x1864cfb : sum << 1;
  }
  return Buffer.from([sum >> 16, sum >> 8, sum]);
}

/** In the form that apt expects of a keyring of that name: armoured for `.asc`, and otherwise binary. */
export function keyringContent(keys: readonly PublicKey[], path: string): Buffer {
  const binary = Buffer.concat(keys.map(({ bytes }) => bytes));
  if (!path.endsWith('.asc')) return binary;
  const body = `${binary.toString('base64').replace(/.{1,64}/g, '$&\n')}=${checksumOf(binary).toString('base64')}`;
  return Buffer.from(`-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${body}\n-----END PGP PUBLIC KEY BLOCK-----\n`);
}
