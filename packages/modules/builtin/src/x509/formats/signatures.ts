import { constants, type KeyObject, sign, verify } from 'node:crypto';
import { AlgorithmIdentifier } from '@peculiar/asn1-x509';
import { UserError } from '@saltern/values';
import { BitString } from 'asn1js';
import { type Bytes, bufferOf, encode, nodeOf, oidIn, orNothing, partAt, sequence, written } from './der.ts';

const NIST = '2.16.840.1.101.3.4';
const PKCS1 = '1.2.840.113549.1.1';
const ECDSA = '1.2.840.10045.4';
const PSS = `${PKCS1}.10`;
const EDWARDS: Record<string, string> = { ed25519: '1.3.101.112', ed448: '1.3.101.113' };

/** Each digest's identifier, and those of the signatures that use it. */
export const DIGESTS = {
  sha1: { oid: '1.3.14.3.2.26', rsa: `${PKCS1}.5`, ec: `${ECDSA}.1` },
  sha224: { oid: `${NIST}.2.4`, rsa: `${PKCS1}.14`, ec: `${ECDSA}.3.1` },
  sha256: { oid: `${NIST}.2.1`, rsa: `${PKCS1}.11`, ec: `${ECDSA}.3.2` },
  sha384: { oid: `${NIST}.2.2`, rsa: `${PKCS1}.12`, ec: `${ECDSA}.3.3` },
  sha512: { oid: `${NIST}.2.3`, rsa: `${PKCS1}.13`, ec: `${ECDSA}.3.4` },
  sha512_224: { oid: `${NIST}.2.5`, rsa: `${PKCS1}.15`, ec: undefined },
  sha512_256: { oid: `${NIST}.2.6`, rsa: `${PKCS1}.16`, ec: undefined },
  sha3_224: { oid: `${NIST}.2.7`, rsa: `${NIST}.3.13`, ec: `${NIST}.3.9` },
  sha3_256: { oid: `${NIST}.2.8`, rsa: `${NIST}.3.14`, ec: `${NIST}.3.10` },
  sha3_384: { oid: `${NIST}.2.9`, rsa: `${NIST}.3.15`, ec: `${NIST}.3.11` },
  sha3_512: { oid: `${NIST}.2.10`, rsa: `${NIST}.3.16`, ec: `${NIST}.3.12` },
};

export type Digest = keyof typeof DIGESTS;
export const DIGEST_NAMES = Object.keys(DIGESTS) as Digest[];

export interface Signed {
  readonly der: Buffer;
  /** The bytes that are signed. */
  readonly body: Bytes;
  readonly algorithm: AlgorithmIdentifier;
  readonly signature: Bytes;
}

export const digestNamed = (oid: string): Digest | undefined =>
  DIGEST_NAMES.find((name) => Object.values(DIGESTS[name]).includes(oid));

/** Nothing for an Edwards curve, which leaves no choice. */
export function digestOf({ algorithm: { algorithm, parameters } }: Signed): Digest | undefined {
  if (algorithm !== PSS || !parameters) return digestNamed(algorithm);
  return orNothing(() => digestNamed(oidIn(partAt(nodeOf(parameters), 0, 0, 0)))) ?? 'sha1';
}

export function algorithmName({ algorithm: { algorithm } }: Signed): string {
  const digest = digestNamed(algorithm);
  if (algorithm === PSS) return 'RSASSA-PSS';
  if (digest === undefined) return Object.keys(EDWARDS).find((name) => EDWARDS[name] === algorithm) ?? algorithm;
  return DIGESTS[digest].rsa === algorithm ? `${digest}WithRSAEncryption` : `ecdsa-with-${digest.toUpperCase()}`;
}

export function isSignedBy(signed: Signed, key: KeyObject): boolean {
  const padding = signed.algorithm.algorithm === PSS ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  const digest = digestOf(signed)?.replace('_', '-');
  return orNothing(() => verify(digest, bufferOf(signed.body), { key, padding }, bufferOf(signed.signature))) === true;
}

/** A certificate, request or revocation list: its body, the algorithm and the signature. */
export function signedWith(
  key: KeyObject,
  digest: Digest,
  bodyFor: (algorithm: AlgorithmIdentifier) => unknown,
): Buffer {
  const type = String(key.asymmetricKeyType);
  const id = type === 'rsa' || type === 'ec' ? DIGESTS[digest][type] : EDWARDS[type];
  if (id === undefined) throw new UserError(`A key of the type ${type} cannot sign with ${digest}`);
  const algorithm = new AlgorithmIdentifier({ algorithm: id, parameters: type === 'rsa' ? null : undefined });
  const body = nodeOf(encode(bodyFor(algorithm)));
  const valueHex = sign(EDWARDS[type] ? null : digest.replace('_', '-'), written(body), key);
  return written(sequence(body, nodeOf(encode(algorithm)), new BitString({ valueHex })));
}
