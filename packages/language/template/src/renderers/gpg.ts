import { isUtf8 } from 'node:buffer';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { errorCode, type Place, str, type Value } from '@saltern/values';
import type { RenderEnvironment } from '../environment.ts';
import { overseerOf } from '../overseer.ts';
import { RenderError } from '../render-error.ts';
import { type Stage, textStage } from './stage.ts';

const BEGIN = '-----BEGIN PGP MESSAGE-----';
const END = '-----END PGP MESSAGE-----';
const TIMEOUT_MS = 60_000;
const MAX_PLAINTEXT_BYTES = 64 * 1024 * 1024;

/** The text between messages at the even indexes, and the messages at the odd ones. */
function splitMessages(text: string): string[] {
  const pieces: string[] = [];
  for (let from = 0; ; ) {
    const start = text.indexOf(BEGIN, from);
    if (start < 0) return [...pieces, text.slice(from)];
    const end = text.indexOf(END, start);
    // GnuPG is left to say that a message was cut off.
    if (end < 0) return [...pieces, text.slice(from, start), text.slice(start), ''];
    pieces.push(text.slice(from, start), text.slice(start, end + END.length));
    from = end + END.length;
  }
}

/** Gives the plaintext, or GnuPG's complaint as text. */
function runGpg(message: string, home: string, place: () => Place | undefined): Promise<Buffer | string> {
  return new Promise((resolve, reject) => {
    const options = { encoding: 'buffer', timeout: TIMEOUT_MS, maxBuffer: MAX_PLAINTEXT_BYTES } as const;
    const args = ['--homedir', home, '--batch', '--no-tty', '--status-fd', '2', '--decrypt'];
    const gpg = execFile('gpg', args, options, (error, stdout, stderr) => {
      if (errorCode(error) === 'ENOENT') {
        reject(new RenderError('The gpg renderer needs the program gpg. Install GnuPG.', { place: place() }));
        return;
      }
      const report = stderr.toString();
      // The status is 2 for a message that decrypts well, but is signed by a key that we lack.
      const isDecrypted = !error || (error.code === 2 && /^\[GNUPG:\] DECRYPTION_OKAY$/m.test(report));
      resolve(isDecrypted ? stdout : report.replace(/^\[GNUPG:\].*\n/gm, '').trim() || error.message);
    });
    // GnuPG may exit before it has read everything, and its status then says why.
    gpg.stdin?.on('error', () => {});
    // A message pasted on one line has `\n` for its line ends; one read as text may be indented.
    gpg.stdin?.end(message.replaceAll('\\n', '\n').replace(/^[ \t]+/gm, ''));
  });
}

class Decryption {
  private readonly home: string;
  private readonly results = new Map<string, Buffer | string>();

  constructor(private readonly environment: RenderEnvironment) {
    const { settings, opts } = environment;
    this.home = settings.gpg_keydir ?? join(str(opts.get('config_dir') ?? '/etc/salt'), 'gpgkeys');
  }

  /** A message that does not decrypt is an error, unless the settings let it stay as it is. */
  async message(message: string, place: () => Place | undefined): Promise<Buffer> {
    const run = (home: string) => runGpg(message, home, place);
    const result =
      this.results.get(message) ??
      (await (overseerOf(this.environment)?.decrypt(message, this.home, run) ?? run(this.home)));
    this.results.set(message, result);
    if (typeof result !== 'string') return result;
    const { file = 'a rendered text', line } = place() ?? {};
    const problem = `Could not decrypt cipher in ${file}${line ? `, line ${line},` : ''} with the keys in ${this.home}: ${result}`;
    if (this.environment.settings.gpg_decrypt_must_succeed) throw new RenderError(problem, { place: place() });
    this.environment.log.warn(problem);
    return Buffer.from(message);
  }

  async value(value: Value, path: readonly Value[], placeOf: Stage['placeOf']): Promise<Value> {
    if (value instanceof Map) {
      for (const [key, item] of value) value.set(key, await this.value(item, [...path, key], placeOf));
    } else if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) value[index] = await this.value(item, [...path, index], placeOf);
    }
    const pieces = typeof value === 'string' ? splitMessages(value) : [];
    if (pieces.length <= 1) return value;
    const parts: Buffer[] = [];
    for (const [index, piece] of pieces.entries()) {
      parts.push(index % 2 ? await this.message(piece, () => placeOf(path)) : Buffer.from(piece));
    }
    const bytes = Buffer.concat(parts);
    // As in Salt, neither the newline of `echo secret | gpg` nor that of a `|` block is part of the secret.
    const trimmed = bytes.subarray(0, bytes.findLastIndex((byte) => byte !== 0x0a) + 1);
    return isUtf8(trimmed) ? trimmed.toString() : trimmed;
  }

  async text(text: string, input: Stage): Promise<Stage> {
    const writtenLines = [1];
    let [result, line] = ['', 1];
    for (const [index, piece] of splitMessages(text).entries()) {
      const start = line;
      const plain = index % 2 ? (await this.message(piece, () => input.placeOfLine(start))).toString() : piece;
      for (const _ of plain.matchAll(/\n/g)) writtenLines.push(index % 2 ? start : ++line);
      if (index % 2) line += piece.split('\n').length - 1;
      result += plain;
    }
    return textStage(result, (rendered) => input.placeOfLine(writtenLines[rendered - 1] ?? line));
  }
}

/** Replaces each armoured GnuPG message, in text or in the values of data, with its plaintext. */
export async function decrypt(input: Stage, environment: RenderEnvironment): Promise<Stage> {
  const decryption = new Decryption(environment);
  if (typeof input.value !== 'string')
    return { ...input, value: await decryption.value(input.value, [], input.placeOf) };
  const { value, placeOfLine } = await decryption.text(input.value, input);
  // A message that data brought is masked, so it does not decrypt there and the two texts are not read alike.
  const masked = typeof input.masked === 'string' ? (await decryption.text(input.masked, input)).value : undefined;
  return textStage(value as string, placeOfLine, masked as string | undefined);
}
