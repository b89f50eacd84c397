import { AnswerItems } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { expect, test } from 'vitest';
import { gather, PackedValue } from './gathering.ts';

const entriesOf = (mebibytes) => Array.from({ length: mebibytes }, (_, at) => [`m${at}`, `${at % 10}`.repeat(2 ** 20)]);

test('what is packed already goes to the caller as the same bytes, and arrives in order', async () => {
  const entries = [...entriesOf(9), ['small', true], ['nested', new Map([['list', [1, null]]])]];
  const stored = entries.map(([key, value]) => [key, new PackedValue(pack(value))]);
  const [items, sent] = [new AnswerItems(), []];
  const sendPart = async (part) => {
    sent.push(part.entry[1]);
    items.take(part);
  };
  items.take({ value: await gather(stored, '1', { sendPart }) });
  expect(stored.every(([, { bytes }], at) => sent[at] === bytes)).toBe(true);
  expect(pack([...items.all[0].value]).equals(pack(entries))).toBe(true);
});

test('a caller that cannot take parts gets all or an error, and a stored run says what it lacks', async () => {
  expect((await gather(entriesOf(9), '1', {})).size).toBe(9);
  await expect(gather(entriesOf(33), '1', {})).rejects.toThrow('The result of run 1 is larger than 32 MiB');
  expect(await gather(entriesOf(33), '1', { isAsync: true })).toMatch(/^VALUE_TRIMMED/);
});
