import { createHash } from 'node:crypto';

export const NATIVE = 'mysql_native_password';

const digest = (algorithm: string, parts: readonly Uint8Array[]): Buffer =>
  parts.reduce((hash, part) => hash.update(part), createHash(algorithm)).digest();
const sha256 = (...parts: Uint8Array[]): Buffer => digest('sha256', parts);

const ALPHABET = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

/** SHA-crypt, as Ulrich Drepper specified it. Libraries cut a salt to 16 bytes, and MySQL's has 20. */
function shaCrypt(password: Buffer, salt: Buffer, rounds: number): string {
  const alternate = sha256(password, salt, password);
  const start = [password, salt, Buffer.alloc(password.length, alternate)];
  for (let bits = password.length; bits > 0; bits >>= 1) start.push(bits & 1 ? alternate : password);
  let sum = sha256(...start);
  const p = Buffer.alloc(password.length, digest('sha256', Array(password.length).fill(password)));
  const s = Buffer.alloc(salt.length, digest('sha256', Array(16 + sum.readUInt8(0)).fill(salt)));
  for (let round = 0; round < rounds; round++)
    sum = sha256(round & 1 ? p : sum, ...(round % 3 ? [s] : []), ...(round % 7 ? [p] : []), round & 1 ? sum : p);
  const groups = Array.from({ length: 10 }, (_, at) => [0, 10, 20].map((offset) => (at * 21 + offset) % 30));
  const letters = [...groups, [31, 30]].flatMap((group) => {
    const bits = group.reduce((all, at) => (all << 8) | sum.readUInt8(at), 0);
    return Array.from({ length: group.length + 1 }, (_, at) => ALPHABET[(bits >> (6 * at)) & 63]);
  });
  return letters.join('');
}

/** Whether the server's hash is of this password. That of another plugin, such as ed25519, cannot be told. */
export function isHashOf(password: string, hash: string): boolean {
  const bytes = Buffer.from(password);
  if (hash.startsWith('*'))
    return hash.slice(1).toLowerCase() === digest('sha1', [digest('sha1', [bytes])]).toString('hex');
  const [, thousands = '5', salt, sum] = /^\$(?:A\$([\dA-F]{3})|5)\$(.{20})\$?(.{43})$/s.exec(hash) ?? [];
  return salt !== undefined && shaCrypt(bytes, Buffer.from(salt), Number.parseInt(thousands, 16) * 1000) === sum;
}
