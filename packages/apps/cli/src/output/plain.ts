import { toJson, toYaml, unicodeEscape } from '@saltern/codecs';
import { prettyPrint, type Value } from '@saltern/values';
import { linesOf, type Outputter } from './style.ts';

const textOfBytes = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

export const json: Outputter = (value, { settings: { output_indent: wanted = 4 } }) => {
  const indent = wanted === 'pretty' ? 4 : wanted;
  const options = { indent: indent < 0 ? undefined : indent, sortKeys: wanted === 'pretty', ensureAscii: false };
  // JSON allows these controls bare, but a terminal would obey them.
  return toJson(value, { ...options, textOfBytes }).replace(/[\u007f-\u009f]/g, unicodeEscape);
};

export const yaml: Outputter = (value, { settings: { output_indent: indent } }) => {
  const shape = typeof indent !== 'number' ? {} : indent < 0 ? { flow: true } : { indent };
  return toYaml(value, { ...shape, allowUnicode: true }).replace(/\n$/, '');
};

/** Each line of each return after its minion's id, for grep. */
export const txt: Outputter = (value, { show }) => {
  if (!(value instanceof Map)) return show(value);
  const linesFor = ([id, item]: [Value, Value]): string[] => {
    const lines = linesOf(show(item));
    return (lines.length > 0 ? lines : ['']).map((line) => `${show(id)}: ${line}`);
  };
  return [...value].flatMap(linesFor).join('\n');
};

export const raw: Outputter = (value, { show }) => show(value);

export const newlineValuesOnly: Outputter = (value, { show }) => {
  const returns = value instanceof Map ? [...value.values()] : [value];
  return returns.flat().map(show).join('\n');
};

export const pprint: Outputter = (value, { settings: { output_indent: indent } }) =>
  prettyPrint(value, typeof indent === 'number' && indent > 0 ? indent : 1);
