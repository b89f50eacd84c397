import { isCollection, type Mapping, UserError, type Value } from '@saltern/values';
import { HANDLE, type Marks } from './marks.ts';
import { holdsMask, type Origin, unmask } from './masks.ts';
import type { Provenance } from './provenance.ts';
import { parseSlot } from './slot.ts';
import { textsIn } from './texts.ts';

/** Data has added to a document. `line` is the first of the text on which it may have. */
export class InjectionError extends UserError {
  constructor(message: string, hint: string, line: number) {
    super(message, { hint, place: { line } });
  }
}

export interface ReadDocument {
  readonly value: Value;
  /** The same value with the signs of foreign text masked, if there are any. */
  readonly masked?: Value;
}

type Parse = (text: string) => Value;

const ORIGINS: readonly Origin[] = ['foreign', 'local'];
const ESCAPE = /\\+(?:u[\da-f]{4}|x[\da-f]{2}|[nrt])/gi;

/** What is left of a text however it was quoted, escaped or folded, and however its keys were sorted. */
const lettersOf = (text: string): string =>
  (text.replace(HANDLE, 'T').replace(ESCAPE, '').match(/\w/g) ?? []).sort().join('');

/** The entries of a mapping with those of its masked form, whose keys a serializer may have sorted otherwise. */
function pairsOf(real: Mapping, masked: Mapping): [Value, Value][] {
  const keys = [...real.keys()];
  return [...masked].flatMap(([maskedKey, item], index): [Value, Value][] => {
    const plain = typeof maskedKey === 'string' ? unmask(unmask(maskedKey, 'foreign'), 'local') : maskedKey;
    const key = real.has(plain) ? plain : (keys[index] ?? null);
    return [
      [key, maskedKey],
      [real.get(key) ?? null, item],
    ];
  });
}

/** Whether the two have one shape, and `fits` each pair of their scalars. */
function areAlike(real: Value, masked: Value, fits: (real: Value, masked: string) => boolean): boolean {
  if (real instanceof Map && masked instanceof Map)
    return real.size === masked.size && pairsOf(real, masked).every(([a, b]) => areAlike(a, b, fits));
  if (Array.isArray(real) && Array.isArray(masked))
    return real.length === masked.length && real.every((item, index) => areAlike(item, masked[index] ?? null, fits));
  if (isCollection(masked) || (isCollection(real) && [...real].length > 0)) return false;
  return typeof masked !== 'string' || fits(real, masked);
}

/** A comment cuts text off, and an alias or a tag puts other text in its place. */
function isSameScalar(real: Value, masked: string): boolean {
  const plain = unmask(masked, 'foreign');
  if (typeof real !== 'string') return !/[#*&!]/.test(plain);
  return real === plain || lettersOf(real) === lettersOf(plain);
}

function parsedOrNot(parse: Parse, text: string): Value | undefined {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** The first line whose masks cannot be lifted, those before it having been, without `isFine` turning false. */
function guiltyLine(masked: string, origins: readonly Origin[], isFine: (text: string) => boolean): number {
  const lines = masked.split('\n');
  const lifted = (count: number): string =>
    lines.map((line, index) => (index < count ? origins.reduce(unmask, line) : line)).join('\n');
  let [fine, guilty] = [0, lines.length];
  while (guilty - fine > 1) {
    const middle = (fine + guilty) >> 1;
    if (isFine(lifted(middle))) fine = middle;
    else guilty = middle;
  }
  return lifted(fine).split('\n').length - (lines.length - guilty);
}

/** What a slot calls, without the values of its arguments. A malformed slot calls nothing. */
function callOf(text: string): string | undefined {
  const slot = parseSlot(text);
  return JSON.stringify(
    slot && [slot.fun, slot.args.length, [...slot.kwargs.keys()], slot.path.length, !slot.appended],
  );
}

/** Gives the document's value and its masked form, unless foreign text in it is more than part of one value. */
function readWithForeignText(text: string, maskedText: string, parse: Parse): ReadDocument {
  const [value, masked] = [parsedOrNot(parse, text), parsedOrNot(parse, maskedText)];
  // The fault is then the template's own, and the parser names it.
  if (value === undefined && masked === undefined) return { value: parse(text) };
  const fits = (real: Value | undefined): real is Value =>
    real !== undefined && masked !== undefined && areAlike(real, masked, isSameScalar);
  if (fits(value)) return { value, masked };
  throw new InjectionError(
    'Text from a minion or a caller is printed here as it is, and would not be read as one value',
    'Print it through the filter json, with no quotes around it.',
    guiltyLine(maskedText, ['foreign'], (each) => fits(parsedOrNot(parse, each))),
  );
}

/** `masked` is what `maskedText` is read as, if it can be read. */
function refuseChangedSlots(value: Value, masked: Value | undefined, maskedText: string, parse: Parse, marks: Marks) {
  const callsIn = (document: Value = null) =>
    textsIn(document)
      .filter((text) => marks.isSlot(text))
      .map((slot) => callOf(marks.slotText(slot)));
  const written = callsIn(masked);
  const isSame = (document: Value | undefined): boolean =>
    callsIn(document).every((call, index) => call === undefined || call === written[index]);
  const isSlotWithData = (line: string): boolean =>
    marks.holdsSlot(line) && ORIGINS.some((each) => holdsMask(line, each));
  let line = 0;
  // A document whose YAML a command wrote has no masked form. Then no slot in it may hold any sign from data.
  if (masked === undefined) line = maskedText.split('\n').findIndex(isSlotWithData) + 1;
  else if (!isSame(value)) line = guiltyLine(maskedText, ORIGINS, (text) => isSame(parsedOrNot(parse, text)));
  if (line === 0) return;
  throw new InjectionError(
    'Data that is printed into this slot would be read as more than part of one argument',
    'Put quotes around the argument, of a kind that the data does not hold.',
    line,
  );
}

/**
 * Gives what a parser reads in a text that a template wrote. It refuses the text if foreign text in it is more than
 * part of one value, or if any data in a slot is more than part of one argument.
 */
export function readDocument(
  text: string,
  maskedText: string,
  parser: Parse,
  { marks, masks }: Provenance,
): ReadDocument {
  const parse: Parse = (written) => marks.parsed(parser(written));
  if (maskedText === text) return { value: parse(text) };
  const foreignText = unmask(maskedText, 'local');
  const read = holdsMask(foreignText, 'foreign')
    ? readWithForeignText(text, foreignText, parse)
    : { value: parse(text) };
  const masked = foreignText === maskedText ? read.masked : parsedOrNot(parse, maskedText);
  if (marks.holdsSlot(text)) refuseChangedSlots(read.value, masked, maskedText, parse, marks);
  // A template may print these values again.
  areAlike(read.value, masked ?? null, (real, form) => {
    if (typeof real === 'string' && real !== form)
      masks.addMixed(real, form, holdsMask(form, 'foreign') ? 'foreign' : 'local');
    return true;
  });
  return read;
}
