import { isAlive, markOf } from '@saltern/disk';
import { errorCode } from '@saltern/values';

type Listener = (groups: readonly number[]) => void;

const ENDING_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;
const TIME_TO_CLEAN_UP_MS = 1000;

const running = new Set<number>();
const listeners = new Set<Listener>();

/** The process groups of the commands that this process is waiting for. */
export const runningProcessGroups = (): number[] => [...running];

/** Tells of every change to them, so that whoever kills this process can end them too. Returns a way to stop. */
export function watchProcessGroups(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function signalProcessGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch (error) {
    if (errorCode(error) !== 'ESRCH' && errorCode(error) !== 'EPERM') throw error;
  }
}

/** Blocks while the commands clean up, so that the job cannot go on to its next state. */
function endAll(): void {
  const leaders = [...running].map(markOf);
  for (const group of running) signalProcessGroup(group, 'SIGTERM');
  const deadline = performance.now() + TIME_TO_CLEAN_UP_MS;
  const never = new Int32Array(new SharedArrayBuffer(4));
  while (leaders.some(isAlive) && performance.now() < deadline) Atomics.wait(never, 0, 0, 10);
  for (const group of running) signalProcessGroup(group, 'SIGKILL');
}

function onSignal(signal: NodeJS.Signals): void {
  endAll();
  if (process.listenerCount(signal) > 1) return;
  process.off(signal, onSignal);
  process.kill(process.pid, signal);
}

function announce(): void {
  for (const listener of listeners) listener(runningProcessGroups());
}

let commandsUnderWay = 0;

/** For starting a command and waiting for it. The handlers come first, or a signal right after its start would leave it running. */
export async function endingWithUs<T>(work: () => Promise<T>): Promise<T> {
  if (commandsUnderWay++ === 0) {
    for (const signal of ENDING_SIGNALS) process.prependListener(signal, onSignal);
    process.on('exit', endAll);
  }
  try {
    return await work();
  } finally {
    if (--commandsUnderWay === 0) {
      for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
      process.off('exit', endAll);
    }
  }
}

/** Within `endingWithUs`: ties a group's life to this process's, until the returned function is called. */
export function adoptProcessGroup(group: number): () => void {
  running.add(group);
  announce();
  return () => {
    running.delete(group);
    announce();
  };
}
