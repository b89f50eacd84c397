/** What all long work together may take of one turn of the event loop. */
const SLICE_MS = 5;

const waiting: (() => void)[] = [];
/** Absent while no long work is going on. */
let sliceEndsAt: number | undefined;

const hasTimeLeft = (): boolean => performance.now() < (sliceEndsAt as number);

async function nextSlice(): Promise<void> {
  sliceEndsAt = waiting.length === 0 ? undefined : performance.now() + SLICE_MS;
  if (sliceEndsAt === undefined) return;
  do {
    waiting.shift()?.();
    // This comes after all that the work does without waiting for anything.
    await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
  } while (waiting.length > 0 && hasTimeLeft());
  setImmediate(nextSlice);
}

/**
 * To be awaited between the steps of long work on the main thread. Once the slice is used up, the sockets are served,
 * and then the work that has waited longest.
 */
export function giveWay(): Promise<void> | undefined {
  if (sliceEndsAt === undefined) {
    sliceEndsAt = performance.now() + SLICE_MS;
    setImmediate(nextSlice);
  }
  return hasTimeLeft() ? undefined : new Promise((resolve) => waiting.push(resolve));
}
