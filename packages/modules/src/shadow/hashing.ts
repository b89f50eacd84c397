import { randomBytes } from 'node:crypto';
import { UserError } from '@saltern/data';
import { withoutLock } from './entry.ts';

const SCHEMES = { sha256: '$5$', sha512: '$6$' } as const;
const SHA_CRYPT_SETTING = /^\$[56]\$(rounds=\d{4,7}\$)?[./0-9A-Za-z]{1,16}(?=\$|$)/;

export type HashAlgorithm = keyof typeof SCHEMES;

async function crypt(password: string, setting: string): Promise<string> {
  const { encrypt } = await import('unixcrypt');
  return encrypt(password, setting);
}

export function hashPassword(password: string, algorithm: HashAlgorithm = 'sha512', salt?: string): Promise<string> {
  const setting = SCHEMES[algorithm] + (salt ?? randomBytes(12).toString('base64').replaceAll('+', '.'));
  if (SHA_CRYPT_SETTING.exec(setting)?.[0] === setting) return crypt(password, setting);
  throw new UserError("A salt is 1 to 16 letters, digits, '.' or '/'");
}

/** The current hash if it is one of this password, so that a second run changes nothing; or else a new one. */
export async function hashKeeping(password: string, current = ''): Promise<string> {
  const hash = withoutLock(current);
  const setting = SHA_CRYPT_SETTING.exec(hash)?.[0];
  return setting !== undefined && (await crypt(password, setting)) === hash ? hash : hashPassword(password);
}
