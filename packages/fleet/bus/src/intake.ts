import type { Socket } from 'node:net';

// When a fleet returns at once, large messages wait in the kernel and on the minions, and small ones pass them.

export const LARGE_BYTES = 16 * 1024;
/** Some milliseconds of unpacking and storing. Even a ping takes several turns, and waits for this in each. */
const BYTES_A_TURN = 128 * 1024;
/** Of returns that wait for the store. Unpacked, they take several times this. */
const MOST_UNSTORED_BYTES = 16 * 2 ** 20;
const LOOK_AGAIN_MS = 20;

/** The master has sent something to those that are `hurried`, whose answer is stuck behind the large message. */
const [parked, hurried] = [new Set<Socket>(), new Set<Socket>()];
/** Those that were let in lately may finish, so that few messages are held in part. */
let [admitted, admittedBefore] = [new Set<Socket>(), new Set<Socket>()];
let [takenBytes, unstoredBytes, isTurning] = [0, 0, false];

const hasRoom = (): boolean => takenBytes < BYTES_A_TURN && unstoredBytes < MOST_UNSTORED_BYTES;

function nextTurn(): void {
  takenBytes = Math.max(0, takenBytes - BYTES_A_TURN);
  [admitted, admittedBefore] = [new Set(), admitted];
  for (const line of [hurried, parked]) {
    for (const socket of line) {
      if (!hasRoom()) break;
      line.delete(socket);
      if (socket.destroyed) continue;
      admitted.add(socket);
      socket.resume().read();
    }
  }
  isTurning = takenBytes + parked.size + hurried.size + admitted.size + admittedBefore.size > 0;
  if (isTurning && unstoredBytes >= MOST_UNSTORED_BYTES) setTimeout(nextTurn, LOOK_AGAIN_MS).unref();
  else if (isTurning) setImmediate(nextTurn);
}

/**
 * For a socket's `data`. If not, the chunk comes again in its turn, and nothing more is read until then. `frameBytes` is
 * the size of the frame that the chunk goes on with: over a slow link, a large one comes in small chunks.
 */
export function mayTake(socket: Socket, chunk: Buffer, frameBytes = 0): boolean {
  if (chunk.length < LARGE_BYTES && (frameBytes < LARGE_BYTES || unstoredBytes < MOST_UNSTORED_BYTES)) return true;
  if (!isTurning) setImmediate(nextTurn);
  isTurning = true;
  if (admitted.has(socket) || admittedBefore.has(socket) || (hasRoom() && parked.size === 0)) {
    takenBytes += chunk.length;
    return true;
  }
  socket.pause().unshift(chunk);
  parked.add(socket);
  return false;
}

/** Its silence is the master's doing. */
export const isParked = (socket: Socket): boolean => parked.has(socket) || hurried.has(socket);

export function hurry(socket: Socket): void {
  if (parked.delete(socket)) hurried.add(socket);
}

/** Counts a return until it has been answered. */
export function countUnstored(bytes: number, answered: Promise<void>): void {
  if (bytes < LARGE_BYTES) return;
  unstoredBytes += bytes;
  void answered.then(() => {
    unstoredBytes -= bytes;
  });
}
