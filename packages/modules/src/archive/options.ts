import { UserError } from '@saltern/data';
import type { ArchiveFormat } from './member.ts';
import type { UnpackOptions } from './unpack.ts';

/** Options that ask for what is done anyway: the compression is told from the file, and modes and owners are kept. */
const IMPLIED = {
  tar: /^(-?[xzjJafvp]+|--(extract|verbose|gzip|gunzip|bzip2|xz|lzma|zstd|auto-compress|overwrite|same-owner|(same|preserve)-permissions))$/,
  zip: /^-?[oq]+$/,
};

const unquoted = (word: string): string => word.replace(/(['"])(.*?)\1/g, '$2');

/** Reads the options that Salt would hand to `tar` or `unzip`. One that we do not act on is refused. */
export function parseOptions(text: string, format: ArchiveFormat): UnpackOptions {
  const words = (text.match(/(?:[^\s'"]|'[^']*'|"[^"]*")+/g) ?? []).map(unquoted);
  const excludes: string[] = [];
  let options: UnpackOptions = { excludes };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (IMPLIED[format].test(word)) continue;
    const [, name, attached] = (format === 'tar' && /^--([\w-]+)(?:=(.*))?$/.exec(word)) || [];
    const value = (): string => attached ?? words.shift() ?? '';
    if (name?.startsWith('strip') && 'strip-components'.startsWith(name)) {
      const count = value();
      if (!/^\d+$/.test(count)) throw new UserError(`--strip-components needs a number, not '${count}'`);
      options = { ...options, strip: Number(count) };
    } else if (name === 'exclude') excludes.push(value());
    else if (name === 'no-same-owner' || word === '-o') options = { ...options, keepsOwner: false };
    else if (name === 'no-same-permissions') options = { ...options, modes: 'masked' };
    else {
      const hint = 'For tar there are --strip-components, --exclude, --no-same-owner and --no-same-permissions.';
      throw new UserError(`The ${format} option '${word}' is not supported`, { hint });
    }
  }
  return options;
}
