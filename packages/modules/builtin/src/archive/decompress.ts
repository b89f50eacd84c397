import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import type { ReadOnlyHost } from '@saltern/kit';
import { UserError } from '@saltern/values';

/** For the compressions that Node cannot read itself. */
export async function* decompressWith(
  program: string,
  input: AsyncIterable<Uint8Array>,
  { commands }: ReadOnlyHost,
): AsyncGenerator<Buffer> {
  const found = commands.which(program);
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
