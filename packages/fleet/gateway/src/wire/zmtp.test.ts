import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SMALL_FRAME_BYTES, ZmtpConnection } from './zmtp.ts';

/** A connection, with the bytes that it writes and the messages that it reads. */
function open(admit) {
  const [written, messages] = [[], []];
  const socket = Object.assign(new PassThrough(), { write: (bytes) => written.push(bytes) });
  const onFault = (error) => expect.unreachable(error.message);
  const connection = new ZmtpConnection(socket, 'ROUTER', { admit, onFault, onMessage: (each) => messages.push(each) });
  return { connection, socket, written, messages };
}

const size = fc.constantFrom(0, 1, 255, 256, SMALL_FRAME_BYTES, SMALL_FRAME_BYTES + 1);

test('messages arrive whole however the stream is cut, and one that is not admitted arrives empty', () => {
  const cuts = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(size, { maxLength: 4 }), cuts, fc.boolean(), (sizes, lengths, admits) => {
      const sender = open();
      for (const each of sizes) sender.connection.send([Buffer.alloc(0), Buffer.alloc(each, 'abc')]);
      let held = 0;
      const receiver = open(() => (admits ? ++held && (() => held--) : undefined));
      const stream = Buffer.concat(sender.written);
      for (let [at, turn] = [0, 0]; at < stream.length; turn++) {
        const end = at + lengths[turn % lengths.length] * (1 + (turn % 3) * 7);
        receiver.socket.emit('data', stream.subarray(at, end));
        at = end;
      }
      const expected = sizes.map((each) => ['', Buffer.alloc(admits || each <= SMALL_FRAME_BYTES ? each : 0, 'abc')]);
      expect(receiver.messages.map((frames) => frames.map(String))).toEqual(
        expected.map((frames) => frames.map(String)),
      );
      expect(held).toBe(0);
    }),
    { seed: 1, numRuns: 60 },
  );
});
