import { pack, unpack } from '@saltern/codecs';
import type { Value } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Pieces } from './pieces.ts';

const PIECE_BYTES = 16;

test('every message arrives once and whole, and large ones in order', () => {
  const property = fc.property(fc.array(fc.uint8Array({ maxLength: 400, size: 'max' })), (bodies) => {
    const [forth, back, arrived]: [Buffer[], Buffer[], Buffer[]] = [[], [], []];
    const sender = new Pieces(PIECE_BYTES, { send: (frame) => forth.push(frame), onWhole() {} });
    const reader = new Pieces(PIECE_BYTES, { send: (frame) => back.push(frame), onWhole: (one) => arrived.push(one) });
    const frames = bodies.map((body) => pack(['request', body]));
    for (const frame of frames) sender.send(frame);
    for (const frame of forth) {
      if (!reader.take(unpack(frame) as Value[])) arrived.push(frame);
      for (const receipt of back.splice(0)) sender.take(unpack(receipt) as Value[]);
    }
    const bySize = (all: Buffer[]) =>
      [true, false].map((isLarge) => all.filter(({ length }) => length > PIECE_BYTES === isLarge));
    expect(bySize(arrived)).toEqual(bySize(frames));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a reader that acknowledges nothing is sent little, and fills a bounded queue', () => {
  const sent: Buffer[] = [];
  const sender = new Pieces(PIECE_BYTES, { send: (frame) => sent.push(frame), onWhole() {} });
  const taken = Array.from({ length: 2000 }, () => sender.send(Buffer.alloc(1000))).filter(Boolean);
  expect([sent.length, taken.length]).toEqual([8, 1000]);
});
