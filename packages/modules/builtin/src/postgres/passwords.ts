import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';

export type Method = 'md5' | 'scram-sha-256';

const MD5 = /^md5[0-9a-f]{32}$/;
const SCRAM = /^SCRAM-SHA-256\$(\d+):([\w+/=]+)\$[\w+/=]+:[\w+/=]+$/;
const ITERATIONS = 4096;
/** A role may store its own verifier, and so could make a run spend hours on it. */
const MOST_ITERATIONS = 1_000_000;

/** SASLprep (RFC 4013). As in PostgreSQL, a password with a character that it forbids is used as it is. */
function prepared(password: string): string {
  const mapped = password
    .replace(/[\p{Zs}\u200b]/gu, ' ')
    .replace(/[\u00ad\u1806\u2060\ufeff]|\u034f|[\u180b-\u180d]|\u200c|\u200d|[\ufe00-\ufe0f]/g, '')
    .normalize('NFKC');
  return mapped === '' || /[\p{C}\u{1f000}-\u{1ffff}]/u.test(mapped) ? password : mapped;
}

function scram(password: string, salt: Buffer, iterations: number): string {
  const salted = pbkdf2Sync(prepared(password), salt, iterations, 32, 'sha256');
  const key = (name: string) => createHmac('sha256', salted).update(`${name} Key`).digest();
  const stored = createHash('sha256').update(key('Client')).digest('base64');
  return `SCRAM-SHA-256$${iterations}:${salt.toString('base64')}$${stored}:${key('Server').toString('base64')}`;
}

const isHashed = (password: string): boolean => MD5.test(password) || SCRAM.test(password);

/** Made here, so that the password reaches neither the server nor its log. */
export function verifierOf(role: string, password: string, method: Method): string {
  if (isHashed(password)) return password;
  if (method !== 'md5') return scram(password, randomBytes(16), ITERATIONS);
  return `md5${createHash('md5').update(password).update(role).digest('hex')}`;
}

/** Without a method, either kind of verifier will do. */
export function isPasswordOf(role: string, password: string, stored: string, method?: Method): boolean {
  if (password === '' || isHashed(password)) return password === stored;
  const [, iterations, salt] = SCRAM.exec(stored) ?? [];
  if (salt === undefined) return method !== 'scram-sha-256' && stored === verifierOf(role, password, 'md5');
  const count = Number(iterations);
  if (method === 'md5' || count < 1 || count > MOST_ITERATIONS) return false;
  return stored === scram(password, Buffer.from(salt, 'base64'), count);
}
