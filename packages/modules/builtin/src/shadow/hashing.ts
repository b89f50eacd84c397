import { randomBytes } from 'node:crypto';
import type { CommandReader } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { withoutLock } from './entry.ts';

const SCHEMES = { sha256: '$5$', sha512: '$6$' } as const;
const SHA_CRYPT_SETTING = /^\$[56]\$(rounds=\d{4,7}\$)?[./0-9A-Za-z]{1,16}(?=\$|$)/;

type HashAlgorithm = keyof typeof SCHEMES;

async function crypt(password: string, setting: string): Promise<string> {
  const { encrypt } = await import('unixcrypt');
  return encrypt(password, setting);
}

export function hashPassword(password: string, algorithm: HashAlgorithm = 'sha512', salt?: string): Promise<string> {
  const setting = SCHEMES[algorithm] + (salt ?? randomBytes(12).toString('base64').replaceAll('+', '.'));
  if (SHA_CRYPT_SETTING.exec(setting)?.[0] === setting) return crypt(password, setting);
  throw new UserError("A salt is 1 to 16 letters, digits, '.' or '/'");
}

/** Programs that call crypt(3) with the setting and the password on standard input. Debian has Perl, Red Hat Python. */
const SYSTEM_CRYPT = [
  ['perl', '-e', 'local $/; my ($setting, $word) = split /\\n/, <STDIN>, 2; print crypt($word, $setting)'],
  [
    'python3',
    '-Ic',
    `import ctypes, ctypes.util, sys
crypt = ctypes.CDLL(ctypes.util.find_library("crypt")).crypt
crypt.restype = ctypes.c_char_p
sys.stdout.buffer.write(crypt(*sys.stdin.buffer.read().split(b"\\n", 1)[::-1]))`,
  ],
] as const;

async function isHashOf(commands: CommandReader, password: string, hash: string): Promise<boolean> {
  const setting = SHA_CRYPT_SETTING.exec(hash)?.[0];
  if (setting !== undefined) return (await crypt(password, setting)) === hash;
  // DES, which has no `$`, reads only eight characters, and so would fit other passwords too.
  const argv = hash.startsWith('$') ? SYSTEM_CRYPT.find(([program]) => commands.which(program)) : undefined;
  return argv !== undefined && (await commands.query(argv, { stdin: `${hash}\n${password}` })).stdout === hash;
}

/** The current hash if it is one of this password, so that a second run changes nothing; or else a new one. */
export async function hashKeeping(commands: CommandReader, password: string, current = ''): Promise<string> {
  const hash = withoutLock(current);
  return (await isHashOf(commands, password, hash)) ? hash : hashPassword(password);
}
