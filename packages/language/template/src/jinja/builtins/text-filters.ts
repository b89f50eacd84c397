import { tuple } from '@saltern/values';
import { Fault, fail } from '../faults.ts';
import { escaped, indexOf, joinText, repeatText, sizeOf, stringOf, textOf } from '../values/conversion.ts';
import { characters, type Item, Markup, substring, truth } from '../values/item.ts';
import { percentFormat } from '../values/percent-format.ts';
import { type Builtin, type BuiltinTable, builtin, REQUIRED } from '../values/signature.ts';
import { capitalize, justify, replace, splitLines, strip, unicodePattern } from '../values/text.ts';
import { wrapLine } from './word-wrap.ts';

/** Text that was safe stays so. */
const like = (original: Item, text: string): Item => (original instanceof Markup ? new Markup(text) : text);

const transform = (change: (text: string) => string): Builtin =>
  builtin({}, (item) => like(item, change(textOf(item))));

const words = unicodePattern('[\\p{L}\\p{N}_]+', 'g');

export const TEXT_FILTERS: BuiltinTable = {
  string: transform((text) => text),
  lower: transform((text) => text.toLowerCase()),
  upper: transform((text) => text.toUpperCase()),
  capitalize: transform(capitalize),
  title: builtin({}, (item) =>
    textOf(item).replace(
      /[^-\s({[<]+/g,
      (word) => substring(word, 0, 1).toUpperCase() + substring(word, 1).toLowerCase(),
    ),
  ),
  trim: builtin({ chars: null }, (item, { chars }) => like(item, strip(textOf(item), chars, 'both'))),
  center: builtin({ width: 80 }, (item, { width }) => like(item, justify(textOf(item), width, ' ', 'center'))),
  wordcount: builtin({}, (item) => textOf(item).match(words())?.length ?? 0),
  replace: builtin({ old: REQUIRED, new: REQUIRED, count: null }, (item, args, { autoescape }) => {
    const isMarkup = autoescape && [item, args.old, args.new].some((part) => part instanceof Markup);
    const show = isMarkup ? escaped : textOf;
    const text = replace(show(item), show(args.old), show(args.new), indexOf(args.count ?? -1));
    return isMarkup ? new Markup(text) : text;
  }),
  format: builtin({ '*': [], '**': null }, (item, { '*': args, '**': keywords }) => {
    if (args.length > 0 && keywords.size > 0)
      throw new Fault('syntax', "can't handle positional and keyword arguments at the same time");
    return percentFormat(textOf(item), keywords.size > 0 ? keywords : tuple(args));
  }),
  indent: builtin(
    { width: 4, first: false, blank: false, indentfirst: null },
    (item, { width, first, blank, indentfirst }) => {
      const margin = typeof width === 'string' ? width : repeatText(' ', indexOf(width));
      const lines = splitLines(`${stringOf(item)}\n`).map((line, index) =>
        (index === 0 ? truth(indentfirst ?? first) : line !== '' || truth(blank)) ? margin + line : line,
      );
      return like(item, joinText(lines, '\n'));
    },
  ),
  truncate: builtin({ length: 255, killwords: false, end: '...', leeway: null }, (item, args) => {
    const [length, end, leeway] = [indexOf(args.length), stringOf(args.end), indexOf(args.leeway ?? 5)];
    const room = length - characters(end).length;
    if (room < 0) fail(`expected length >= ${characters(end).length}, got ${length}`);
    if (leeway < 0) fail(`expected leeway >= 0, got ${leeway}`);
    if (sizeOf(item) <= length + leeway) return item;
    const kept = substring(stringOf(item), 0, room);
    return like(
      item,
      (truth(args.killwords) || !kept.includes(' ') ? kept : kept.slice(0, kept.lastIndexOf(' '))) + end,
    );
  }),
  wordwrap: builtin(
    { width: 79, break_long_words: true, wrapstring: null, break_on_hyphens: true },
    (item, args, frame) => {
      const separator = stringOf(args.wrapstring ?? frame.newline);
      const wrap = (line: string): string[] =>
        wrapLine(line, indexOf(args.width), truth(args.break_long_words), truth(args.break_on_hyphens));
      return joinText(
        splitLines(stringOf(item)).map((line) => joinText(wrap(line), separator)),
        separator,
      );
    },
  ),
};
