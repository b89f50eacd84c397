import { splitShellWords } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { ArchiveFormat } from './member.ts';
import type { MemberPattern } from './reading.ts';
import { parseTransform, type Rename } from './transform.ts';
import type { UnpackOptions } from './unpack.ts';

type Flags = Readonly<Record<string, UnpackOptions>>;

/** What is done anyway, what only changes tar's output, and what tar itself passes over when it extracts. */
const NO_EFFECT =
  `extract get file verbose gzip gunzip ungzip bzip2 xz lzma lzip lzop zstd compress uncompress auto-compress
  overwrite overwrite-dir unlink-first keep-directory-symlink same-owner same-permissions preserve-permissions preserve-order
  sparse ignore-zeros delay-directory-restore recursion no-xattrs no-acls no-selinux force-local totals checkpoint
  show-transformed-names wildcards-match-slash`.split(/\s+/);
const NO_EFFECT_WITH_VALUE = /^(use-compress-program|warning|owner|group|mode|checkpoint-action|blocking-factor)$/;

const VERSION_CONTROL =
  `CVS .cvsignore RCS SCCS .svn .git .gitignore .gitattributes .gitmodules .arch-ids {arch} =RELEASE-ID
  =meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs`
    .split(/\s+/)
    .map((text) => ({ text, isGlob: false, isAnchored: false }));

const passedOver = (names: Iterable<string>): Flags => Object.fromEntries(Array.from(names, (name) => [name, {}]));

const TAR_FLAGS: Flags = {
  ...passedOver(NO_EFFECT),
  'no-same-owner': { keepsOwner: false },
  'numeric-owner': { numericOwner: true },
  'no-same-permissions': { modes: 'masked' },
  touch: { touches: true },
  'keep-old-files': { keeps: 'all' },
  'skip-old-files': { keeps: 'all' },
  'keep-newer-files': { keeps: 'newer' },
  'no-overwrite-dir': { keepsFolders: true },
};
const TAR_LETTERS: Flags = {
  ...passedOver('xzZjJafvpsSUi'),
  o: { keepsOwner: false },
  m: { touches: true },
  k: { keeps: 'all' },
};
const ZIP_LETTERS: Flags = { ...passedOver('oqb'), j: { flattens: true }, n: { keeps: 'all' }, u: { keeps: 'newer' } };

function flagOf(table: Flags, name: string, word: string, format: ArchiveFormat): UnpackOptions {
  if (Object.hasOwn(table, name)) return table[name] as UnpackOptions;
  const hint = `To run ${format === 'tar' ? 'tar' : 'unzip'} itself with it, use cmd.run.`;
  throw new UserError(`The ${format} option '${word}' is not supported`, { hint });
}

const lettersOf = (table: Flags, word: string, format: ArchiveFormat): UnpackOptions =>
  Object.assign({}, ...[...word.replace(/^-/, '')].map((letter) => flagOf(table, letter, word, format)));

function parseTarOptions(words: string[]): UnpackOptions {
  const [excludes, members, renames]: [MemberPattern[], MemberPattern[], Rename[]] = [[], [], []];
  const options: UnpackOptions = { excludes, members, renames };
  // As in tar, these hold for the names that follow them.
  const matching: { isGlob?: boolean; isAnchored?: boolean } = {};
  // Salt takes a first word without a dash for letters.
  if (/^[a-zA-Z]+$/.test(words[0] ?? '')) words[0] = `-${words[0]}`;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, attached] = /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const value = (): string => attached ?? words.shift() ?? '';
    if (word === '-I' || NO_EFFECT_WITH_VALUE.test(name ?? '')) value();
    else if (name === undefined) {
      if (word.startsWith('-') || /^[xzjJafvp]+$/.test(word))
        Object.assign(options, lettersOf(TAR_LETTERS, word, 'tar'));
      else members.push({ text: word, isGlob: false, isAnchored: true, ...matching });
    } else if (name.startsWith('strip') && 'strip-components'.startsWith(name)) {
      const count = value();
      if (!/^\d+$/.test(count)) throw new UserError(`--strip-components needs a number, not '${count}'`);
      Object.assign(options, { strip: Number(count) });
    } else if (name === 'exclude') excludes.push({ text: value(), isGlob: true, isAnchored: false, ...matching });
    else if (name === 'exclude-vcs') excludes.push(...VERSION_CONTROL);
    else if (name === 'transform' || name === 'xform') renames.push(...parseTransform(value()));
    else if (/^(no-)?wildcards$/.test(name)) matching.isGlob = name === 'wildcards';
    else if (/^(no-)?anchored$/.test(name)) matching.isAnchored = name === 'anchored';
    else Object.assign(options, flagOf(TAR_FLAGS, name, word, 'tar'));
  }
  return options;
}

/** Reads the options that Salt would hand to `tar` or `unzip`. One that we do not act on is refused. */
export function parseOptions(text: string, format: ArchiveFormat): UnpackOptions {
  const words = splitShellWords(text);
  if (format === 'tar') return parseTarOptions(words);
  return Object.assign({}, ...words.map((word) => lettersOf(ZIP_LETTERS, word, 'zip')));
}
