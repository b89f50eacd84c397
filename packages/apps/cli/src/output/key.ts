import { compareText, str, type Value } from '@saltern/values';
import { nested, sortedEntries } from './nested.ts';
import type { Colour, Outputter, Style } from './style.ts';

const SECTIONS = new Map<Value, readonly [title: string, titleColour: Colour, colour: Colour]>([
  ['local', ['Local Keys:', 'lightMagenta', 'magenta']],
  ['minions', ['Accepted Keys:', 'lightGreen', 'green']],
  ['minions_denied', ['Denied Keys:', 'lightMagenta', 'magenta']],
  ['minions_pre', ['Unaccepted Keys:', 'lightRed', 'red']],
  ['minions_rejected', ['Rejected Keys:', 'lightBlue', 'blue']],
]);

function keyLines(keys: Value, { show }: Style): string[] {
  if (keys instanceof Map) return sortedEntries(keys).map(([id, detail]) => `${show(id)}:  ${show(detail)}`);
  return [keys].flat().map(str).sort(compareText).map(show);
}

/** Minions' ids, or their fingerprints by id, under the status of their keys. */
export const key: Outputter = (value, style) => {
  if (!(value instanceof Map) || ![...value.keys()].every((name) => SECTIONS.has(name))) return nested(value, style);
  return [...SECTIONS]
    .filter(([name]) => value.has(name))
    .flatMap(([name, [title, titleColour, colour]]) => [
      style.paint(titleColour, title),
      ...keyLines(value.get(name) as Value, style).map((line) => style.paint(colour, line)),
    ])
    .join('\n');
};
