import { Tuple, tuple } from '@saltern/values';
import { fail } from '../faults.ts';
import { checkTextLength } from '../limits.ts';
import { braceFormat } from './brace-format.ts';
import { indexOf, itemsOf, joinText, repeatText, stringOf } from './conversion.ts';
import { type CallSite, characters, type Dict, type Item, substring, truth, typeOf, unmarked } from './item.ts';
import { characterOf } from './percent-format.ts';
import { type Builtin, type BuiltinTable, builtinsOf, REQUIRED } from './signature.ts';
import {
  capitalize,
  isLower,
  isUpper,
  justify,
  pieces,
  replace,
  reverseText,
  SPACE,
  split,
  splitLines,
  strip,
  unicodePattern,
} from './text.ts';
import { defined } from './undefined.ts';

const method = builtinsOf<string>();
const SEARCH = { sub: REQUIRED, start: null, end: null } as const;
const PADDING = { width: REQUIRED, fillchar: ' ' } as const;

/** The part that a search covers and its offset, or nothing if it starts past its end. */
function window(text: string, start: Item, end: Item): [part: string, offset: number] | undefined {
  if (start === null && end === null) return [text, 0];
  const { length } = characters(text);
  const position = (bound: number): number => (bound < 0 ? Math.max(0, length + bound) : bound);
  const [from, to] = [position(indexOf(start ?? 0)), Math.min(length, position(indexOf(end ?? length)))];
  return from > to ? undefined : [substring(text, from, to), from];
}

const finder = (search: 'indexOf' | 'lastIndexOf', mustFind: boolean): Builtin<string> =>
  method(SEARCH, (text, { sub, start, end }) => {
    const [wanted, [part, offset = 0] = []] = [stringOf(sub), window(text, start, end)];
    const at = part?.[search](wanted) ?? -1;
    if (part !== undefined && at >= 0) return offset + characters(part.slice(0, at)).length;
    return mustFind ? fail('substring not found') : -1;
  });

const affix = (check: 'startsWith' | 'endsWith'): Builtin<string> =>
  method(SEARCH, (text, { sub, start, end }) => {
    if (typeof unmarked(sub) !== 'string' && !(sub instanceof Tuple)) {
      fail(`${check.toLowerCase()} first arg must be str or a tuple of str, not ${typeOf(defined(sub))}`);
    }
    const part = window(text, start, end)?.[0];
    return (sub instanceof Tuple ? (sub as Item[]) : [sub]).some((one) => part?.[check](stringOf(one)));
  });

const partitioner = (search: 'indexOf' | 'lastIndexOf'): Builtin<string> =>
  method({ sep: REQUIRED }, (text, { sep }) => {
    const mark = stringOf(sep) || fail('empty separator');
    const at = text[search](mark);
    if (at >= 0) return tuple([text.slice(0, at), mark, text.slice(at + mark.length)]);
    return tuple(search === 'indexOf' ? [text, '', ''] : ['', '', text]);
  });

function consistsOf(source: string): Builtin<string> {
  const pattern = unicodePattern(`^${source}$`);
  return method({}, (text) => pattern().test(text));
}

const casedRuns = unicodePattern('\\p{Cased}+', 'g');
const title = (text: string): string => text.replace(casedRuns(), capitalize);

/** `salt` and its modules would answer later, which a format field cannot wait for. */
const fieldMember =
  (frame: CallSite) =>
  (owner: Item, key: Item): Item => {
    const member = frame.itemOf(owner, key);
    return member instanceof Promise ? fail('a format field cannot look into salt') : member;
  };

const ENCODINGS = new Map<string, [encoding: BufferEncoding, foreign?: RegExp]>([
  ['utf8', ['utf8']],
  ['ascii', ['latin1', /[\u0080-\u{10ffff}]/gu]],
  ['latin1', ['latin1', /[\u0100-\u{10ffff}]/gu]],
  ['iso88591', ['latin1', /[\u0100-\u{10ffff}]/gu]],
  ['utf16le', ['utf16le']],
]);
const CODEC = { encoding: 'utf-8', errors: 'strict' } as const;

const encodingOf = (name: Item): [BufferEncoding, RegExp?] =>
  ENCODINGS.get(stringOf(name).toLowerCase().replace(/[-_]/g, '')) ?? fail(`unknown encoding: ${stringOf(name)}`);

function standIn(errors: Item, replacement: string, complaint: string): string {
  if (errors === 'strict') fail(complaint);
  return errors === 'ignore'
    ? ''
    : errors === 'replace'
      ? replacement
      : fail(`unknown error handler name '${stringOf(errors)}'`);
}

function translation(from: Item, to: Item, deleted: Item): Dict {
  const code = (key: Item): Item => (typeof key === 'string' ? (key.codePointAt(0) ?? null) : key);
  if (from instanceof Map) return new Map(Array.from(from, ([key, value]) => [code(key), value]));
  const [keys, values] = [itemsOf(stringOf(from)), itemsOf(stringOf(to))];
  if (keys.length !== values.length) fail('the first two maketrans arguments must have equal length');
  const table: Dict = new Map(keys.map((key, index) => [code(key), code(values[index] as Item)]));
  for (const key of stringOf(deleted)) table.set(code(key), null);
  return table;
}

function expandTabs(line: string, size: number): string {
  return pieces(line, '\t').reduce((done, part) => {
    checkTextLength(done.length);
    return done + (size > 0 ? repeatText(' ', size - (characters(done).length % size)) : '') + part;
  });
}

export const STRING_METHODS: BuiltinTable<string> = {
  split: method({ sep: null, maxsplit: -1 }, (text, { sep, maxsplit }) => split(text, sep, indexOf(maxsplit))),
  rsplit: method({ sep: null, maxsplit: -1 }, (text, { sep, maxsplit }) =>
    split(reverseText(text), sep === null ? null : reverseText(stringOf(sep)), indexOf(maxsplit))
      .map(reverseText)
      .reverse(),
  ),
  splitlines: method({ keepends: false }, (text, { keepends }) => splitLines(text, truth(keepends))),
  partition: partitioner('indexOf'),
  rpartition: partitioner('lastIndexOf'),
  join: method({ iterable: REQUIRED }, (text, { iterable }) => {
    const parts = itemsOf(iterable).map(unmarked);
    const at = parts.findIndex((part) => typeof part !== 'string');
    if (at >= 0) fail(`sequence item ${at}: expected str instance, ${typeOf(defined(parts[at] as Item))} found`);
    return joinText(parts as string[], text);
  }),
  strip: method({ chars: null }, (text, { chars }) => strip(text, chars, 'both')),
  lstrip: method({ chars: null }, (text, { chars }) => strip(text, chars, 'left')),
  rstrip: method({ chars: null }, (text, { chars }) => strip(text, chars, 'right')),
  removeprefix: method({ prefix: REQUIRED }, (text, { prefix }) =>
    text.startsWith(stringOf(prefix)) ? text.slice(stringOf(prefix).length) : text,
  ),
  removesuffix: method({ suffix: REQUIRED }, (text, { suffix }) =>
    text.endsWith(stringOf(suffix)) ? text.slice(0, text.length - stringOf(suffix).length) : text,
  ),
  replace: method({ old: REQUIRED, new: REQUIRED, count: -1 }, (text, args) =>
    replace(text, stringOf(args.old), stringOf(args.new), indexOf(args.count)),
  ),
  startswith: affix('startsWith'),
  endswith: affix('endsWith'),
  find: finder('indexOf', false),
  rfind: finder('lastIndexOf', false),
  index: finder('indexOf', true),
  rindex: finder('lastIndexOf', true),
  count: method(SEARCH, (text, { sub, start, end }) => {
    const [wanted, part] = [stringOf(sub), window(text, start, end)?.[0]];
    if (part === undefined) return 0;
    return wanted === '' ? characters(part).length + 1 : pieces(part, wanted).length - 1;
  }),
  lower: method({}, (text) => text.toLowerCase()),
  upper: method({}, (text) => text.toUpperCase()),
  casefold: method({}, (text) => text.toUpperCase().toLowerCase()),
  capitalize: method({}, capitalize),
  title: method({}, title),
  swapcase: method({}, (text) => text.replace(/./gsu, (one) => (isUpper(one) ? one.toLowerCase() : one.toUpperCase()))),
  islower: method({}, isLower),
  isupper: method({}, isUpper),
  istitle: method({}, (text) => text !== text.toLowerCase() && text === title(text)),
  isalpha: consistsOf('\\p{L}+'),
  isalnum: consistsOf('[\\p{L}\\p{N}]+'),
  isdecimal: consistsOf('\\p{Nd}+'),
  isdigit: consistsOf('[\\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+'),
  isnumeric: consistsOf('\\p{N}+'),
  isspace: consistsOf(`[${SPACE}]+`),
  isascii: consistsOf('\\p{ASCII}*'),
  isprintable: consistsOf('(?: |[^\\p{C}\\p{Z}])*'),
  isidentifier: consistsOf('[_\\p{XID_Start}]\\p{XID_Continue}*'),
  ljust: method(PADDING, (text, { width, fillchar }) => justify(text, width, fillchar, 'left')),
  rjust: method(PADDING, (text, { width, fillchar }) => justify(text, width, fillchar, 'right')),
  center: method(PADDING, (text, { width, fillchar }) => justify(text, width, fillchar, 'center')),
  zfill: method({ width: REQUIRED }, (text, { width }) => {
    const sign = /^[-+]/.test(text) ? text.slice(0, 1) : '';
    return sign + justify(text.slice(sign.length), indexOf(width) - sign.length, '0', 'right');
  }),
  expandtabs: method({ tabsize: 8 }, (text, { tabsize }) =>
    joinText(
      pieces(text, /(?<=[\n\r])/).map((line) => expandTabs(line, indexOf(tabsize))),
      '',
    ),
  ),
  format: method({ '*': [], '**': null }, (text, args, frame) =>
    braceFormat(text, args['*'], args['**'], fieldMember(frame)),
  ),
  format_map: method({ mapping: REQUIRED }, (text, { mapping }, frame) =>
    mapping instanceof Map ? braceFormat(text, [], mapping, fieldMember(frame)) : fail('format_map() takes a dict'),
  ),
  maketrans: method({ x: REQUIRED, y: null, z: '' }, (_, { x, y, z }) => translation(x, y, z)),
  translate: method({ table: REQUIRED }, (text, { table }) => {
    if (!(table instanceof Map)) return fail('translate() takes a dict');
    const mapped = itemsOf(text).map((one) => {
      const target = table.get((one as string).codePointAt(0) as number);
      return typeof target === 'number' ? characterOf(target) : target === null ? '' : stringOf(target ?? one);
    });
    return joinText(mapped, '');
  }),
  encode: method(CODEC, (text, { encoding, errors }) => {
    const [name, foreign] = encodingOf(encoding);
    const complaint = `'${stringOf(encoding)}' codec can't encode a character`;
    return Buffer.from(foreign ? text.replace(foreign, () => standIn(errors, '?', complaint)) : text, name);
  }),
};

const bytesMethod = builtinsOf<Uint8Array>();

export const BYTES_METHODS: BuiltinTable<Uint8Array> = {
  hex: bytesMethod({}, (bytes) => Buffer.from(bytes).toString('hex')),
  decode: bytesMethod(CODEC, (bytes, { encoding, errors }) => {
    const [name, foreign = /\ufffd/g] = encodingOf(encoding);
    const text = Buffer.from(bytes).toString(name);
    if (name !== 'latin1' && Buffer.from(text, name).equals(bytes)) return text;
    return text.replace(foreign, () => standIn(errors, '\ufffd', `'${stringOf(encoding)}' codec can't decode a byte`));
  }),
};
