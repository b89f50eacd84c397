import { isUtf8 } from 'node:buffer';
import { createHash, createHmac, getHashes, type Hash, timingSafeEqual } from 'node:crypto';
import { isNumeric, str, typeName, UserError, type Value } from '@saltern/values';
import { defineFilter, type FilterDefinition, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { trusted } from '../provenance/provenance.ts';
import { bytesOf, textOf } from './operands.ts';

/** The namespace of Salt's `uuid` filter, which its documentation gives. */
const UUID_NAMESPACE = '91633ebf1c865e33935a28061f4b480e';
const OPENSSL_NAMES: Readonly<Record<string, string>> = { blake2b: 'blake2b512', blake2s: 'blake2s256' };

/** By the names of Python's hashlib. */
export function hashNamed(name: string): Hash {
  const algorithm = Object.hasOwn(OPENSSL_NAMES, name) ? (OPENSSL_NAMES[name] as string) : name.replace('_', '-');
  if (!getHashes().includes(algorithm)) throw new UserError(`Invalid hash type: ${name}`);
  return createHash(algorithm);
}

const digestFilter = (algorithm: string): FilterDefinition =>
  defineFilter({}, (value) => createHash(algorithm).update(bytesOf(value)).digest('hex'));

const signature = (message: Value, secret: Value): Buffer =>
  createHmac('sha256', bytesOf(secret)).update(bytesOf(message)).digest();

/** What is outside the alphabet, such as line breaks, is passed over. Bytes that are not UTF-8 stay bytes. */
function decodeBase64(encoded: Value): Value {
  const text = bytesOf(encoded)
    .toString('latin1')
    .replace(/[^A-Za-z\d+/=]/g, '');
  const digits = text.replaceAll('=', '').length;
  if (digits % 4 === 1 || text.length < Math.ceil(digits / 4) * 4) throw new UserError('Incorrect padding');
  const bytes = Buffer.from(text, 'base64');
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

/** Version 5 of RFC 4122. */
function nameUuid(name: Value): string {
  const bytes = createHash('sha1').update(UUID_NAMESPACE, 'hex').update(bytesOf(name)).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** `seal` encrypts a text for the minion that the template is rendered for. */
export const hashingFilters: FilterTable = {
  md5: digestFilter('md5'),
  sha1: digestFilter('sha1'),
  sha256: digestFilter('sha256'),
  sha512: digestFilter('sha512'),
  hmac_compute: defineFilter({ shared_secret: REQUIRED }, (message, { shared_secret }) =>
    signature(message, shared_secret).toString('hex'),
  ),
  hmac: defineFilter(
    { shared_secret: REQUIRED, challenge_hmac: REQUIRED },
    (message, { shared_secret, challenge_hmac }) => {
      const [expected, given] = [signature(message, shared_secret), Buffer.from(textOf(challenge_hmac), 'base64')];
      return expected.length === given.length && timingSafeEqual(expected, given);
    },
  ),
  base64_encode: defineFilter({}, (value) => bytesOf(value).toString('base64')),
  base64_decode: defineFilter({}, decodeBase64),
  uuid: defineFilter({}, nameUuid),
  seal: defineFilter({}, (value, _, { environment }) => {
    if (typeof value === 'string' || isNumeric(value))
      return environment.seal(str(value)).then((token) => trusted(token, environment));
    throw new UserError(`seal takes a string or a number, not '${typeName(value)}'`);
  }),
};
