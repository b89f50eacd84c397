import { type FileReader, isFile } from '@saltern/kit';
import { UserError, type Value } from '@saltern/values';
import { orNothing } from './der.ts';

interface PemEntry {
  readonly label: string;
  /** The lines of a key that is encrypted in the old way. */
  readonly headers: string;
  readonly der: Buffer;
}

const LONGEST_PATH = 4096;
const HEADERS = /^\s*(Proc-Type: 4,ENCRYPTED)\s*(DEK-Info: (?:DES[\w-]+,[\dA-F]{16}|[\w-]+,[\dA-F]{32}))/i;

export const isPem = (data: Buffer): boolean => data.includes('-----BEGIN');
export const isPrivate = ({ label }: PemEntry): boolean => label.endsWith('PRIVATE KEY');

/** Line ends may be missing, or spelled `\n`, as they are after a trip through the mine and a template. */
export function pemEntries(data: Buffer): PemEntry[] {
  const pieces = data.toString().replaceAll('\\n', '\n').split('-----BEGIN ').slice(1);
  return pieces.flatMap((piece) => {
    const [label = '', body = '', end] = piece.split('-----');
    const headers = HEADERS.exec(body);
    const base64 = body.slice(headers?.[0].length).replace(/\s/g, '');
    if (end !== `END ${label}` || !/^[A-Za-z\d+/]+=*$/.test(base64)) return [];
    return [{ label, headers: headers ? `${headers[1]}\n${headers[2]}\n\n` : '', der: Buffer.from(base64, 'base64') }];
  });
}

export function pemText({ label, headers = '', der }: Omit<PemEntry, 'headers'> & { headers?: string }): string {
  const lines = der.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${headers}${lines}-----END ${label}-----\n`;
}

export const namesFile = (files: FileReader, source: Value): source is string =>
  typeof source === 'string' && source.length < LONGEST_PATH && orNothing(() => isFile(files, source)) === true;

/** Errors never quote the data, which may be a key. */
export function inlineBytes(source: Value): Buffer {
  if (source instanceof Uint8Array) return Buffer.from(source);
  const text = typeof source === 'string' ? source : '';
  if (text.includes('-----BEGIN')) return Buffer.from(text);
  const packed = text.replace(/\s/g, '');
  if (/^[\da-f]+$/i.test(packed)) return Buffer.from(packed, 'hex');
  if (/^(b64:|[A-Z])[A-Za-z\d+/]+=*$/.test(packed)) return Buffer.from(packed.replace(/^b64:/, ''), 'base64');
  throw new UserError(
    `Could not load provided source${/^\/.{1,255}$/.test(text) ? ` ${text}` : ''}. ` +
      'You need to pass an existing file, (PEM|hex|base64)-encoded string or raw bytes.',
  );
}

/** The contents of the file that it names, or else the data that it spells. */
export const sourceBytes = (files: FileReader, source: Value): Buffer =>
  (namesFile(files, source) && files.read(source)) || inlineBytes(source);

/** The entries whose label fits the pattern, of which there must be one. */
export function entriesOfType(data: Buffer, type?: string): [PemEntry, ...PemEntry[]] {
  const [first, ...others] = pemEntries(data).filter(({ label }) => !type || new RegExp(`^(?:${type})$`).test(label));
  if (first) return [first, ...others];
  throw new UserError(type ? `PEM does not contain a single entry of type ${type}` : 'PEM text not valid');
}
