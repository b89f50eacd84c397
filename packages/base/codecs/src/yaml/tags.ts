import { tuple, type Value } from '@saltern/values';
import { readBoolean, readFloat, readInteger } from './scalar-types.ts';

export const STANDARD_TAG_PREFIX = 'tag:yaml.org,2002:';

/** Takes a scalar's text, a list or a mapping, and gives `undefined` for what does not fit the tag. */
type Construct = (content: Value) => Value | undefined;

const fromText =
  (read: (text: string) => Value | undefined): Construct =>
  (content) =>
    typeof content === 'string' ? read(content) : undefined;

function pairsOf(content: Value): [Value, Value][] | undefined {
  if (!Array.isArray(content)) return undefined;
  const pairs = content.flatMap((item) => (item instanceof Map && item.size === 1 ? [...item] : []));
  return pairs.length === content.length ? pairs : undefined;
}

function orderedMapping(content: Value): Value | undefined {
  if (content instanceof Map) return content;
  const pairs = pairsOf(content);
  return pairs && new Map(pairs);
}

function readBase64(content: string): Uint8Array | undefined {
  const digits = content.replace(/\s+/g, '');
  return digits.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(digits) ? Buffer.from(digits, 'base64') : undefined;
}

const text = fromText((content) => content);

const CONSTRUCTORS = new Map<string, Construct>([
  ['str', text],
  ['python/unicode', text],
  ['timestamp', text],
  ['null', fromText(() => null)],
  ['bool', fromText(readBoolean)],
  ['int', fromText(readInteger)],
  ['float', fromText(readFloat)],
  ['binary', fromText(readBase64)],
  ['seq', (content) => (Array.isArray(content) ? content : undefined)],
  ['map', (content) => (content instanceof Map ? content : undefined)],
  ['omap', orderedMapping],
  ['pairs', (content) => pairsOf(content)?.map((pair) => tuple(pair))],
  ['set', (content) => (content instanceof Map ? [...content.keys()] : undefined)],
]);

/** Only YAML's own tags exist: a document cannot name code to run. */
export function constructorFor(tag: string): Construct | undefined {
  return tag.startsWith(STANDARD_TAG_PREFIX) ? CONSTRUCTORS.get(tag.slice(STANDARD_TAG_PREFIX.length)) : undefined;
}
