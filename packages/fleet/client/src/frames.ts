import { join } from 'node:path';
import { FrameReader, framed } from '@saltern/channel';
import { pack, unpack } from '@saltern/codecs';
import { type Loose, UserError, type Value } from '@saltern/values';

const LONGEST_SOCKET_PATH = 103;

/** The private socket is the master's own user's. The shared one is open to all, and always asks for credentials. */
export function localSocketPath(sockDir: string, which: 'private' | 'shared' = 'private'): string {
  const path = join(sockDir, which === 'private' ? 'saltern.sock' : 'shared.sock');
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  throw new UserError(`The path of the master's socket is too long for a Unix socket: ${path}`, {
    hint: "Choose a shorter 'root_dir' or 'sock_dir'.",
  });
}

/** One message on the local socket. */
export const frame = (message: Loose): Buffer => framed(pack(message));

export async function* readFrames(chunks: AsyncIterable<Buffer>, maxBytes = Infinity): AsyncGenerator<Value> {
  const frames = new FrameReader(maxBytes);
  for await (const chunk of chunks) for (const body of frames.take(chunk)) yield unpack(body);
}
