/** @module-tag python3 */
import { existsSync } from 'node:fs';
import { float, mapping } from '@saltern/values';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Child, ChildEndedError } from './child.ts';
import { VALUES } from './codec.ts';
import { FrameReader, framed } from './frames.ts';
import { startPythonHelper } from './python-helper.ts';

function helper(script, notices?) {
  const child = startPythonHelper('python3', script, notices);
  onTestFinished(() => child.kill());
  return child;
}

test('objects stay objects, and mappings mappings', () => {
  const message = [
    'run',
    { calls: [{ args: [float(1), 2n ** 70n], kwargs: mapping({ a: mapping({ b: 1 }) }) }] },
    null,
  ];
  expect(VALUES.decode(Buffer.from(VALUES.encode(message)))).toStrictEqual(message);
});

test('messages arrive whole, however the stream is cut', () => {
  const rule = fc.property(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 20 }), (bodies, size) => {
    const [stream, reader, read] = [Buffer.concat(bodies.map(framed)), new FrameReader(), []];
    for (let at = 0; at < stream.length; at += size) read.push(...reader.take(stream.subarray(at, at + size)));
    expect(read).toEqual(bodies.map((body) => Buffer.from(body)));
  });
  fc.assert(rule, { seed: 1 });
});

test('notices come before a reply, which is heard though the child ends at once', async () => {
  const seen = [];
  const child = helper('text = receive()[1]; send("note", 1); send("reply", text)', { note: (n) => seen.push(n) });
  expect(await child.call('echo', ['x'.repeat(2 ** 20)])).toHaveLength(2 ** 20);
  expect([seen, (await child.ended).message]).toEqual([[1], 'exited with status 0']);
});

test('a fault costs its call and no more, and a closed channel ends the child', async () => {
  const child = helper('receive(); send("fault", "no"); receive(); send("reply", 2); receive()');
  await expect(child.call('one', [])).rejects.toThrow('no');
  expect(await child.call('two', [])).toBe(2);
  child.close();
  expect((await child.ended).message).toBe('exited with status 0');
});

test.each([
  ['sys.exit(3)', 'exited with status 3'],
  ['os.kill(os.getpid(), 9)', 'was ended by SIGKILL'],
  ['os.write(3, b"noise"); receive()', "wrote to descriptor 3, which is Saltern's"],
])('%s fails the call, and every later one', async (code, message) => {
  const child = helper(`receive(); ${code}`);
  for (const name of ['one', 'two']) await expect(child.call(name, [])).rejects.toEqual(new ChildEndedError(message));
});

test('a timeout kills the child and what it has started', async () => {
  const start = 'subprocess.Popen(["sleep", "60"], start_new_session=True)';
  const child = helper(`import subprocess; receive(); sleep = ${start}; send("reply", sleep.pid); sleep.wait()`);
  const pid = await child.call('start', []);
  await expect(child.call('hang', [], { ms: 10 })).rejects.toThrow('took more than 0.01 seconds');
  await vi.waitFor(() => expect(existsSync(`/proc/${pid}/fd/0`)).toBe(false), 10_000);
});

test('a program that is not there fails the first call', async () => {
  await expect(new Child(['/nowhere/program']).call('one', [])).rejects.toThrow('could not run');
});
