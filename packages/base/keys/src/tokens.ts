import { UserError } from '@saltern/values';
import { decryptWith, encryptTo } from './hpke.ts';
import { type Identity, publicHalves } from './identity.ts';

const PREFIX = 'sealed:v1:';
const INFO = 'saltern sealed:v1';
const LENGTH_BYTES = 6;
const LENGTH_CHARACTERS = 8;

/** A token that only the owner of this public key can open. Its format is in docs/formats.md. */
export function seal(publicKey: string, plaintext: string): string {
  const body = encryptTo(publicHalves(publicKey).sealing, INFO, Buffer.from(plaintext)).toString('base64url');
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUIntBE(body.length, 0, LENGTH_BYTES);
  return PREFIX + length.toString('base64url') + body;
}

/** Node's decoder skips what is not base64url and ignores spare bits, which would hide a change. */
function decodeExactly(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64url');
  return bytes.toString('base64url') === text ? bytes : undefined;
}

function decrypt({ sealingKey, otherSealingKeys }: Identity, body: Buffer): Buffer | undefined {
  let opened = decryptWith(sealingKey, INFO, body);
  if (!opened) for (const key of otherSealingKeys?.() ?? []) opened ??= decryptWith(key, INFO, body);
  return opened;
}

function openAt(identity: Identity, text: string, start: number): { plaintext: string; end: number } {
  const bodyStart = start + LENGTH_CHARACTERS;
  const length = decodeExactly(text.slice(start, bodyStart));
  const end = length?.length === LENGTH_BYTES ? bodyStart + length.readUIntBE(0, LENGTH_BYTES) : Infinity;
  const body = end <= text.length ? decodeExactly(text.slice(bodyStart, end)) : undefined;
  const opened = body && decrypt(identity, body);
  if (!opened) throw new UserError('Cannot open a sealed value: it is damaged or was sealed for another minion');
  return { plaintext: opened.toString(), end };
}

const TOKEN_START = `${PREFIX}(?=[\\w-])`;

export const holdsToken = (text: string): boolean => text.includes(PREFIX) && new RegExp(TOKEN_START).test(text);

/** Replaces each token in a text by its plaintext, which is not searched again. */
export function openTokens(identity: Identity, text: string, onOpened: (plaintext: string) => void): string {
  const starts = new RegExp(TOKEN_START, 'g');
  let result = '';
  let copied = 0;
  for (let found = starts.exec(text); found; found = starts.exec(text)) {
    const { plaintext, end } = openAt(identity, text, starts.lastIndex);
    onOpened(plaintext);
    result += text.slice(copied, found.index) + plaintext;
    copied = end;
    starts.lastIndex = end;
  }
  return result + text.slice(copied);
}
