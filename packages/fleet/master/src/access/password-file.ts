import { createHash, getHashes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { AccessError } from '@saltern/client';
import { decodeText, didYouMean, type Mapping, str, UserError } from '@saltern/values';
import { isSameSecret } from './same-secret.ts';
import { outputOf } from './tool-output.ts';

const DEFAULTS = {
  filename: '',
  filetype: 'text',
  hashtype: 'plaintext',
  field_separator: ':',
  username_field: '1',
  password_field: '2',
  realm: '',
};

type Options = typeof DEFAULTS;

const hashOf = (algorithm: string, text: string, encoding: 'hex' | 'base64' = 'hex'): string =>
  createHash(algorithm).update(text).digest(encoding);

/** The `^` keys of `external_auth: file`. Throws a `UserError` for those that are wrong. */
export function fileOptionsOf(written: Mapping): Options {
  const options = { ...DEFAULTS };
  for (const [key, value] of written) {
    if (!str(key).startsWith('^')) continue;
    const name = str(key).slice(1);
    if (Object.hasOwn(DEFAULTS, name)) options[name as keyof Options] = str(value);
    else throw new UserError(`There is no setting ^${name}`, { hint: didYouMean(name, Object.keys(DEFAULTS)) });
  }
  const { filename, filetype, hashtype, realm, username_field, password_field } = options;
  if (filename === '') throw new UserError('^filename is missing');
  if (!['text', 'htpasswd', 'htdigest'].includes(filetype))
    throw new UserError('^filetype must be text, htpasswd or htdigest');
  if (filetype === 'htdigest' && realm === '') throw new UserError('An htdigest file needs a ^realm');
  if (hashtype !== 'plaintext' && !getHashes().includes(hashtype))
    throw new UserError('^hashtype must be plaintext, or a hash such as sha256');
  if (![username_field, password_field].every((field) => /^[1-9]\d*$/.test(field)))
    throw new UserError('^username_field and ^password_field must be numbers from 1');
  return options;
}

async function fitsHtpasswd(password: string, stored: string): Promise<boolean> {
  if (stored.startsWith('{SHA}')) return isSameSecret(`{SHA}${hashOf('sha1', password, 'base64')}`, stored);
  if (/^\$2[aby]\$/.test(stored)) return (await import('bcryptjs')).compare(password, stored);
  const [, scheme, salt] = /^\$(apr1|1|5|6)\$(.+)\$[^$]+$/.exec(stored) ?? [];
  if (salt === undefined)
    throw new AccessError('authentication', 'The hash of this user is of an unknown kind. Use htpasswd -B.');
  // OpenSSL would read each line as a password of its own.
  if (/[\r\n]/.test(password)) return false;
  const made = await outputOf('openssl', ['passwd', `-${scheme}`, '-salt', salt, '-stdin'], `${password}\n`);
  return made !== undefined && isSameSecret(made.trim(), stored);
}

/** The file is read each time, so a change needs no restart. */
export async function storedPasswordOf(options: Options, username: string): Promise<string | undefined> {
  const { filename, filetype, realm } = options;
  const isText = filetype === 'text';
  const [nameAt, secretAt] = isText
    ? [Number(options.username_field) - 1, Number(options.password_field) - 1]
    : [0, filetype === 'htdigest' ? 2 : 1];
  const stored = decodeText(await readFile(filename), filename)
    .split(/[\r\n]/)
    .map((line) => line.trim().split(isText ? options.field_separator : ':'))
    .filter((fields) => !fields[0]?.startsWith('#') && (filetype !== 'htdigest' || fields[1] === realm))
    .find((fields) => fields[nameAt] === username)?.[secretAt];
  return stored || undefined;
}

export async function fitsStoredPassword(
  options: Options,
  username: string,
  password: string,
  stored: string,
): Promise<boolean> {
  const { filetype, hashtype, realm } = options;
  if (filetype === 'htpasswd') return fitsHtpasswd(password, stored);
  if (filetype === 'htdigest')
    return isSameSecret(hashOf('md5', `${username}:${realm}:${password}`), stored.toLowerCase());
  if (hashtype === 'plaintext') return isSameSecret(password, stored);
  return isSameSecret(hashOf(hashtype, password), stored.toLowerCase());
}
