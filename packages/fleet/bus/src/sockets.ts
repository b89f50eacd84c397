import { errorCode } from '@saltern/values';
import type { Socket } from 'zeromq';
import { MAX_MESSAGE_BYTES } from './messages.ts';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
export const CURVE_OVERHEAD_BYTES = 1024;

/** ZeroMQ's own threads send and answer these, so a busy peer stays connected and a stopped one does not. */
export const SOCKET_OPTIONS = {
  linger: 0,
  sendTimeout: 0,
  heartbeatInterval: 15_000,
  heartbeatTimeout: 15_000,
  maxMessageSize: MAX_MESSAGE_BYTES + CURVE_OVERHEAD_BYTES,
};

/** The text form in which ZeroMQ takes a key. */
export function z85(key: Buffer): string {
  let text = '';
  for (let offset = 0; offset < key.length; offset += 4) {
    const word = key.readUInt32BE(offset);
    for (let power = 4; power >= 0; power--) text += Z85[Math.floor(word / 85 ** power) % 85];
  }
  return text;
}

/** Of names and addresses, only IPv6 ones hold a colon. `net.isIPv6` takes milliseconds to compile its pattern. */
export const isIPv6 = (address: string): boolean => address.includes(':');

export const endpointOf = (address: string, port: number): string =>
  `tcp://${isIPv6(address) ? `[${address}]` : address}:${port}`;

/** Hands over each message until the socket is closed. */
export async function receiveAll(
  socket: Socket & { receive(): Promise<Buffer[]> },
  onMessage: (frames: Buffer[]) => void,
): Promise<void> {
  while (!socket.closed) {
    let frames: Buffer[];
    try {
      frames = await socket.receive();
    } catch (error) {
      if (socket.closed) return;
      if (errorCode(error) === 'EAGAIN' || errorCode(error) === 'EINTR') continue;
      throw error;
    }
    onMessage(frames);
  }
}
