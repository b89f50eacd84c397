import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  createPrivateKey,
  type KeyObject,
  pbkdf2Sync,
  randomBytes,
} from 'node:crypto';
import { UserError } from '@saltern/values';
import { Set as AsnSet, type BaseBlock, BmpString, Integer, Null, OctetString, type Primitive } from 'asn1js';
import {
  bytesOfNode,
  nodeOf,
  numberIn,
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
import { DIGESTS, digestNamed } from './signatures.ts';

// RFC 7292. Node has the ciphers, but reads these files only into a TLS context and does not write them.

export const DATA = '1.2.840.113549.1.7.1';
const PLAIN_KEY = '1.2.840.113549.1.12.10.1.1';
const SHROUDED_KEY = '1.2.840.113549.1.12.10.1.2';
const CERTIFICATE = '1.2.840.113549.1.12.10.1.3';
const X509 = '1.2.840.113549.1.9.22.1';
const FRIENDLY_NAME = '1.2.840.113549.1.9.20';
const KEY_ID = '1.2.840.113549.1.9.21';
const TRIPLE_DES = '1.2.840.113549.1.12.1.3';
const PBES2 = '1.2.840.113549.1.5.13';
const PBKDF2 = '1.2.840.113549.1.5.12';
const HMAC_SHA256 = '1.2.840.113549.2.9';
const AES_256 = '2.16.840.1.101.3.4.1.42';
const AES_BITS: Record<string, number> = {
  '2.16.840.1.101.3.4.1.2': 128,
  '2.16.840.1.101.3.4.1.22': 192,
  [AES_256]: 256,
};
const HMACS: Record<string, string> = {
  [HMAC_SHA256]: 'sha256',
  '1.2.840.113549.2.10': 'sha384',
  '1.2.840.113549.2.11': 'sha512',
};
const ROUNDS = 20_000;
const MOST_ROUNDS = 2_000_000;
const PURPOSE = { key: 1, iv: 2, mac: 3 };

interface Bundle {
  readonly key?: KeyObject;
  /** The key's own comes first. */
  readonly certificates: readonly Buffer[];
  readonly friendlyName?: string;
}

export class PassphraseError extends UserError {
  constructor(readonly wasGiven: boolean) {
    super(wasGiven ? 'Bad decrypt - is the password correct?' : 'Private key is encrypted. Please provide a password.');
  }
}

const octets = (valueHex: Uint8Array): BaseBlock => new OctetString({ valueHex });
const octetsIn = (node: BaseBlock): Buffer =>
  node.idBlock.isConstructed
    ? Buffer.concat(partsOf(node).map(octetsIn))
    : Buffer.from((node as Primitive).valueBlock.valueHexView);

function roundsIn(node: BaseBlock | undefined): number {
  const rounds = node ? numberIn(node) : 1;
  if (rounds > MOST_ROUNDS) throw new UserError(`The PKCS#12 data asks for more than ${MOST_ROUNDS} rounds of hashing`);
  return rounds;
}

/** Appendix B.2. A passphrase of null is OpenSSL's "none", which differs from the empty one. */
function derive(
  digest: string,
  passphrase: string | null,
  salt: Buffer,
  rounds: number,
  purpose: number,
  length: number,
): Buffer {
  const block = /384|512/.test(digest) ? 128 : 64;
  const filled = (bytes: Buffer) =>
    bytes.length ? Buffer.alloc(Math.ceil(bytes.length / block) * block, bytes) : bytes;
  const input = Buffer.concat([
    filled(salt),
    filled(Buffer.from(passphrase === null ? '' : `${passphrase}\0`, 'utf16le').swap16()),
  ]);
  let output = Buffer.alloc(0);
  while (output.length < length) {
    let hash = Buffer.concat([Buffer.alloc(block, purpose), input]);
    for (let round = 0; round < rounds; round++) hash = createHash(digest).update(hash).digest();
    output = Buffer.concat([output, hash]);
    const addend = BigInt(`0x${Buffer.alloc(block, hash).toString('hex')}`) + 1n;
    for (let at = 0; at < input.length; at += block) {
      const sum = BigInt.asUintN(block * 8, BigInt(`0x${input.toString('hex', at, at + block)}`) + addend);
      input.write(sum.toString(16).padStart(block * 2, '0'), at, 'hex');
    }
  }
  return output.subarray(0, length);
}

function macOf(contents: Buffer, digest: string, passphrase: string | null, salt: Buffer, rounds: number): Buffer {
  const key = derive(digest, passphrase, salt, rounds, PURPOSE.mac, createHash(digest).digest().length);
  return createHmac(digest, key).update(contents).digest();
}

/** The cipher, key and IV that an algorithm's identifier stands for. */
function cipherOf(algorithm: BaseBlock, passphrase: string | null): [string, Buffer, Buffer] {
  const [scheme, settings] = [oidIn(partAt(algorithm, 0)), partAt(algorithm, 1)];
  if (scheme === TRIPLE_DES) {
    const from = ['sha1', passphrase, octetsIn(partAt(settings, 0)), roundsIn(partAt(settings, 1))] as const;
    return ['des-ede3-cbc', derive(...from, PURPOSE.key, 24), derive(...from, PURPOSE.iv, 8)];
  }
  const bits = scheme === PBES2 && oidIn(partAt(settings, 0, 0)) === PBKDF2 && AES_BITS[oidIn(partAt(settings, 1, 0))];
  if (!bits) throw new UserError('The PKCS#12 data is encrypted with a cipher other than AES and 3DES');
  const derivation = partAt(settings, 0, 1);
  const [hmac] = partsOf(partsOf(derivation).at(-1));
  const [salt, rounds] = [octetsIn(partAt(derivation, 0)), roundsIn(partAt(derivation, 1))];
  const key = pbkdf2Sync(passphrase ?? '', salt, rounds, bits / 8, (hmac && HMACS[oidIn(hmac)]) ?? 'sha1');
  return [`aes-${bits}-cbc`, key, octetsIn(partAt(settings, 1, 1))];
}

function decrypt(algorithm: BaseBlock, data: BaseBlock, passphrase: string | null): Buffer {
  const cipher = createDecipheriv(...cipherOf(algorithm, passphrase));
  return Buffer.concat([cipher.update(octetsIn(data)), cipher.final()]);
}

function shrouded(key: Buffer, passphrase: string, isCompatible: boolean): BaseBlock {
  const salted = [octets(randomBytes(16)), whole(ROUNDS)];
  const derivation = sequence(oid(PBKDF2), sequence(...salted, sequence(oid(HMAC_SHA256), new Null())));
  const algorithm = isCompatible
    ? sequence(oid(TRIPLE_DES), sequence(...salted))
    : sequence(oid(PBES2), sequence(derivation, sequence(oid(AES_256), octets(randomBytes(16)))));
  const cipher = createCipheriv(...cipherOf(algorithm, passphrase));
  return sequence(algorithm, octets(Buffer.concat([cipher.update(key), cipher.final()])));
}

const dataOf = (contents: Buffer): BaseBlock => sequence(oid(DATA), tagged(octets(contents)));
const attribute = (type: string, value: BaseBlock): BaseBlock => sequence(oid(type), new AsnSet({ value: [value] }));

/** `isCompatible` takes 3DES and SHA-1, which old systems need. The certificates are public, and not encrypted. */
export function writePkcs12(bundle: Bundle & { key: KeyObject }, passphrase = '', isCompatible = false): Buffer {
  const { key, certificates, friendlyName } = bundle;
  const labels = [
    ...(friendlyName ? [attribute(FRIENDLY_NAME, new BmpString({ value: friendlyName }))] : []),
    ...certificates.slice(0, 1).map((own) => attribute(KEY_ID, octets(createHash('sha1').update(own).digest()))),
  ].sort((a, b) => written(a).compare(written(b)));
  const bag = (type: string, value: BaseBlock, isOwn: boolean) =>
    sequence(oid(type), tagged(value), ...(isOwn && labels.length > 0 ? [new AsnSet({ value: labels })] : []));
  const plain = key.export({ type: 'pkcs8', format: 'der' });
  const safes = [
    certificates.map((der, index) => bag(CERTIFICATE, sequence(oid(X509), tagged(octets(der))), index === 0)),
    [
      passphrase
        ? bag(SHROUDED_KEY, shrouded(plain, passphrase, isCompatible), true)
        : bag(PLAIN_KEY, nodeOf(plain), true),
    ],
  ].filter((bags) => bags.length > 0);
  const contents = written(sequence(...safes.map((bags) => dataOf(written(sequence(...bags))))));
  const [digest, salt, rounds] = [
    isCompatible ? 'sha1' : 'sha256',
    randomBytes(16),
    passphrase ? ROUNDS : 2048,
  ] as const;
  const mac = sequence(
    sequence(oid(DIGESTS[digest].oid), new Null()),
    octets(macOf(contents, digest, passphrase, salt, rounds)),
  );
  return written(sequence(whole(3), dataOf(contents), sequence(mac, octets(salt), whole(rounds))));
}

function unlocking(seal: BaseBlock | undefined, contents: Buffer, passphrase?: string): string | null {
  if (seal === undefined) return passphrase ?? '';
  const digest = digestNamed(oidIn(partAt(seal, 0, 0, 0)));
  if (!digest) throw new UserError('The PKCS#12 data has a checksum of an unknown kind');
  const [mac, salt, rounds] = [octetsIn(partAt(seal, 0, 1)), octetsIn(partAt(seal, 1)), roundsIn(partsOf(seal)[2])];
  const fitting = [...new Set([passphrase ?? '', '', null])].find((one) =>
    macOf(contents, digest, one, salt, rounds).equals(mac),
  );
  if (fitting === undefined) throw new PassphraseError(Boolean(passphrase));
  return fitting;
}

function opened(outer: BaseBlock, given?: string): Bundle & { isEncrypted: boolean } {
  const contents = octetsIn(partAt(outer, 1, 1, 0));
  const passphrase = unlocking(partsOf(outer)[2], contents, given);
  const bags = partsOf(nodeOf(contents)).flatMap((safe) => {
    const inner = partAt(safe, 1, 0);
    const isPlain = oidIn(partAt(safe, 0)) === DATA;
    return partsOf(nodeOf(isPlain ? octetsIn(inner) : decrypt(partAt(inner, 1, 1), partAt(inner, 1, 2), passphrase)));
  });
  const ofType = (type: string, all: BaseBlock[] = bags) => all.filter((one) => oidIn(partAt(one, 0)) === type);
  const [[plain], [hidden], certificates] = [ofType(PLAIN_KEY), ofType(SHROUDED_KEY), ofType(CERTIFICATE)];
  const key = hidden
    ? decrypt(partAt(hidden, 1, 0, 0), partAt(hidden, 1, 0, 1), passphrase)
    : plain && bytesOfNode(partAt(plain, 1, 0));
  const [name] = ofType(FRIENDLY_NAME, partsOf(partsOf(certificates[0])[2]));
  return {
    key: key && createPrivateKey({ key, format: 'der', type: 'pkcs8' }),
    certificates: certificates.map((bag) => octetsIn(partAt(bag, 1, 0, 1, 0))),
    friendlyName: name && (partAt(name, 1, 0) as BmpString).getValue(),
    isEncrypted: hidden !== undefined && Boolean(passphrase),
  };
}

/** Nothing for data of another kind. */
export const readPkcs12 = (data: Buffer, passphrase?: string): ReturnType<typeof opened> | undefined =>
  orNothing(() => {
    const outer = nodeOf(data);
    return partAt(outer, 0) instanceof Integer && oidIn(partAt(outer, 1, 0)) === DATA
      ? opened(outer, passphrase)
      : undefined;
  });
