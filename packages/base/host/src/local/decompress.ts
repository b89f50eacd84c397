import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import { UserError } from '@saltern/values';
import { findProgram } from './programs.ts';

export async function* decompressWith(program: string, input: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const found = findProgram(program);
  if (found === undefined) throw new UserError(`it is compressed with ${program}, which is not installed`);
  const child = spawn(found, ['-dc']);
  let complaint = '';
  child.stderr.on('data', (text: Buffer) => {
    complaint = (complaint + text.toString()).slice(-1000);
  });
  const ended = once(child, 'close').catch(() => [1]);
  const fed = pipeline(input, child.stdin).catch((error: unknown) => error);
  try {
    yield* child.stdout;
    if ((await ended)[0] === 0) return;
    const fault = await fed;
    throw fault instanceof UserError ? fault : new UserError(complaint.trim() || `${program} failed`);
  } finally {
    child.kill();
  }
}
