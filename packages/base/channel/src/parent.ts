import { Socket } from 'node:net';
import { describeError, UserError } from '@saltern/values';
import type { Messages } from './child.ts';
import { VALUES } from './codec.ts';
import { CHANNEL_DESCRIPTOR, CHANNEL_VARIABLE, FrameReader, framed } from './frames.ts';

/** False for a process that was started by hand, or by a daemon of release 0.1 that still runs after an upgrade. */
export const hasParentChannel = (): boolean => CHANNEL_VARIABLE in process.env;

/**
 * The child's side: answers its parent's calls, and ends the process when the channel closes, whatever users' code has
 * left running. With `outlivesParent`, a call that is under way is finished first.
 */
export function serveParent<Calls extends Messages<Calls>>(
  calls: Calls,
  { outlivesParent = false } = {},
): Promise<never> {
  if (!hasParentChannel())
    throw new UserError('This is for a daemon of the same release to start. Restart the daemon.');
  delete process.env[CHANNEL_VARIABLE];
  const channel = new Socket({ fd: CHANNEL_DESCRIPTOR });
  const frames = new FrameReader();
  let answering: Promise<void> | undefined;

  async function answer([name, ...args]: unknown[]): Promise<void> {
    // A call that waits for what can never come must end the process, and not hang.
    channel.unref();
    let reply: Uint8Array;
    try {
      reply = VALUES.encode(['reply', await calls[name as keyof Calls](...(args as never[]))]);
    } catch (error) {
      reply = VALUES.encode(['fault', describeError(error)]);
    }
    if (channel.writable) channel.ref().write(framed(reply));
  }

  channel.on('error', () => {});
  channel.on('data', (chunk: Buffer) => {
    for (const frame of frames.take(chunk)) answering = answer(VALUES.decode(frame));
  });
  channel.on('close', async () => {
    if (outlivesParent) await answering;
    process.exit(0);
  });
  return new Promise(() => {});
}
