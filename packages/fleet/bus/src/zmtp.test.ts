import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChunkReader, Frames, frameHeadOf, greetingOf, readGreeting } from './zmtp.ts';

function readerFor(listener) {
  function* reading() {
    yield* readGreeting('CURVE');
    return new Frames({ checkSize() {}, ...listener });
  }
  return new ChunkReader({ destroyed: false }, reading());
}

test('frames after a greeting arrive whole and in order, however their bytes are cut', () => {
  const bodies = fc.array(fc.oneof(fc.uint8Array({ maxLength: 2 }), fc.uint8Array({ minLength: 254, maxLength: 258 })));
  fc.assert(
    fc.property(bodies, fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 }), (sent, cuts) => {
      const received = [];
      const reader = readerFor({ onFrame: (body) => received.push(body.toString('hex')) });
      const all = Buffer.concat([greetingOf('CURVE'), ...sent.flatMap((body) => [frameHeadOf(0, body.length), body])]);
      for (let at = 0, cut = 0; at < all.length; at += cuts[cut++ % cuts.length])
        reader.feed(all.subarray(at, at + cuts[cut % cuts.length]));
      expect(received).toEqual(sent.map((body) => Buffer.from(body).toString('hex')));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a frame can be refused by its size alone', () => {
  const reader = readerFor({
    checkSize(size) {
      throw new Error(`${size} is too long`);
    },
  });
  expect(() => reader.feed(Buffer.concat([greetingOf('CURVE'), frameHeadOf(0, 2 ** 40)]))).toThrow(`${2 ** 40} is`);
});
