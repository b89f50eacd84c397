import { join } from 'node:path';
import { pack, unpack } from '@saltern/codecs';
import { type Loose, UserError, type Value } from '@saltern/values';

const HEADER_BYTES = 4;
const LONGEST_SOCKET_PATH = 103;

/** The private socket is the master's own user's. The shared one is open to all, and always asks for credentials. */
export function localSocketPath(sockDir: string, which: 'private' | 'shared' = 'private'): string {
  const path = join(sockDir, which === 'private' ? 'saltern.sock' : 'shared.sock');
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  throw new UserError(`The path of the master's socket is too long for a Unix socket: ${path}`, {
    hint: "Choose a shorter 'root_dir' or 'sock_dir'.",
  });
}

/** One message on the local socket: its length, then msgpack. */
export function frame(message: Loose): Buffer {
  const body = pack(message);
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(body.length);
  return Buffer.concat([header, body]);
}

export async function* readFrames(chunks: AsyncIterable<Buffer>, maxBytes = Infinity): AsyncGenerator<Value> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let neededBytes = HEADER_BYTES;
  for await (const chunk of chunks) {
    held.push(chunk);
    heldBytes += chunk.length;
    if (heldBytes < neededBytes) continue;
    let rest = Buffer.concat(held);
    for (;;) {
      neededBytes = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE());
      if (neededBytes > maxBytes) throw new UserError(`A request can hold at most ${maxBytes / 2 ** 20} MiB`);
      if (rest.length < neededBytes) break;
      yield unpack(rest.subarray(HEADER_BYTES, neededBytes));
      rest = rest.subarray(neededBytes);
    }
    [held, heldBytes] = [[rest], rest.length];
  }
}
