import { UserError } from '@saltern/values';

/** What a name stands for, by the letter of tar's flag: a member, a symbolic link's target, or a hard link's. */
export type NameKind = 'r' | 's' | 'h';
export type Rename = (name: string, kind: NameKind) => string;

const CLASSES: Readonly<Record<string, string>> = {
  alpha: 'A-Za-z',
  digit: '0-9',
  alnum: 'A-Za-z0-9',
  upper: 'A-Z',
  lower: 'a-z',
  xdigit: '0-9A-Fa-f',
  space: '\\s',
};

function bracketOf(text: string): string {
  const inner = text.slice(1, -1).replace(/\[:(\w+):\]|[\\[\]]/g, (found, name?: string) => {
    if (name && !Object.hasOwn(CLASSES, name)) throw new SyntaxError(`${found} is not supported`);
    return name ? (CLASSES[name] as string) : `\\${found}`;
  });
  return `[${inner}]`;
}

/** A POSIX regular expression in JavaScript's spelling. In a basic one, a backslash makes these operators. */
function sourceOf(pattern: string, isExtended: boolean): string {
  return pattern.replace(/\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|^\^?\*|[(){}|+?]/gs, (token) => {
    if (token.startsWith('[')) return bracketOf(token);
    if (token.endsWith('*') && !token.startsWith('\\')) return token.replace('*', '\\*');
    if (token === '\\<' || token === '\\>') return '\\b';
    if (isExtended || !/[(){}|+?]$/.test(token)) return token;
    return token.length === 1 ? `\\${token}` : token.slice(1);
  });
}

function substitution(pattern: string, replacement: string, flags: string): Rename {
  if (!/^[gixrRsShH\d]*$/.test(flags) || /\\[LUluE]/.test(replacement)) throw new SyntaxError('it is not supported');
  const regex = new RegExp(sourceOf(pattern, flags.includes('x')), flags.includes('i') ? 'gsi' : 'gs');
  const first = Number(/\d+/.exec(flags)?.[0] ?? 1);
  return (name, kind) => {
    if (flags.includes(kind.toUpperCase())) return name;
    let count = 0;
    return name.replace(regex, (...groups: string[]) => {
      count++;
      if (count < first || (count > first && !flags.includes('g'))) return groups[0] as string;
      return replacement.replace(/&|\\(.)/gs, (_, escaped = '0') =>
        /\d/.test(escaped) ? (groups[Number(escaped)] ?? '') : escaped,
      );
    });
  };
}

/** Reads the `sed` expressions of tar's `--transform`, which may be joined by semicolons. */
export function parseTransform(text: string): Rename[] {
  const expression = /s(.)((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1(\w*)(?:;|$)/gsy;
  const found = [...text.matchAll(expression)];
  try {
    if (text === '' || found.map(([whole]) => whole).join('') !== text) throw new SyntaxError('it is not s/OLD/NEW/');
    return found.map(([, , pattern = '', replacement = '', flags = '']) => substitution(pattern, replacement, flags));
  } catch (cause) {
    throw new UserError(`Invalid transform expression '${text}': ${(cause as Error).message}`, { cause });
  }
}
