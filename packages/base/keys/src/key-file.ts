import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { makePrivateFolder, readIfPresent, writeAtomically } from '@saltern/disk';
import { UserError } from '@saltern/values';

const KEY_LINE = /^saltern-key:v(\d+):(.*)$/;

export const keyFileText = (key: Buffer): string => `saltern-key:v1:${key.toString('base64url')}\n`;

export const textHoldsKey = (text: string): boolean => /saltern-key:(v\d+:[\w-]|<redacted>)/.test(text);

/** What it leaves in a key's place still counts for `textHoldsKey`. */
export const textWithoutKeys = (text: string): string => text.replace(/(saltern-key:)v\d+:[\w-]+/g, '$1<redacted>');

function assertKnown(version: unknown, file: string): void {
  if (Number(version) > 1) throw new UserError('This key is from a newer release of Saltern', { place: { file } });
}

export function keyInText(text: string, bytes: number, file: string): Buffer {
  const [, version, encoded = ''] = KEY_LINE.exec(text.trim()) ?? [];
  assertKnown(version, file);
  const key = Buffer.from(encoded, 'base64url');
  if (key.length === bytes) return key;
  throw new UserError('This key file is damaged', {
    place: { file },
    hint: 'Restore it, or delete it to get a new key.',
  });
}

export function readKeyFile(file: string, bytes: number): Buffer | undefined {
  const content = readIfPresent(file);
  return content && keyInText(content.toString(), bytes, file);
}

/** A key file in JSON. `hint` says what to do about one that is damaged. */
export function readVersioned<T>(file: string, fits: (content: Partial<T>) => boolean, hint: string): T | undefined {
  const text = readIfPresent(file)?.toString();
  if (text === undefined) return undefined;
  let content: (T & { version?: number }) | undefined;
  try {
    content = JSON.parse(text);
  } catch {
    // The parser's message would quote the keys.
  }
  assertKnown(content?.version, file);
  if (content && fits(content)) return content;
  throw new UserError('This key file is damaged', { place: { file }, hint });
}

/** Never replaces a key: when two processes make one at once, both go on with the first. */
export function loadOrCreateKeyFile(file: string, bytes: number, create = (): Buffer => randomBytes(bytes)): Buffer {
  const existing = readKeyFile(file, bytes);
  if (existing) return existing;
  makePrivateFolder(dirname(file));
  writeAtomically(file, keyFileText(create()), { keepExisting: true });
  return readKeyFile(file, bytes) as Buffer;
}
