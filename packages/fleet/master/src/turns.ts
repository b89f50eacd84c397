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

function beginSlice(): void {
  if (sliceEndsAt !== undefined) return;
  sliceEndsAt = performance.now() + SLICE_MS;
  setImmediate(nextSlice);
}

/** For one step that many may want to take at the same moment: they take it one after another, as the slices allow. */
export function awaitTurn(): Promise<void> {
  beginSlice();
  return new Promise((resolve) => waiting.push(resolve));
}

/**
 * To be awaited between the steps of long work on the main thread. Once the slice is used up, the sockets are served,
 * and then the work that has waited longest.
 */
export function giveWay(): Promise<void> | undefined {
  beginSlice();
  return hasTimeLeft() ? undefined : awaitTurn();
}
