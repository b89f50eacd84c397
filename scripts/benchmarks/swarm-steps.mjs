// How scripts/swarm --measure prints its figures, keeps to its time, and goes on after a failure.
import { once } from 'node:events';

export const outcome = { areTargetsMet: true };

export function show(name, value, unit, most) {
  const verdict = most === undefined ? '' : `${value <= most ? 'meets' : 'MISSES'} ${most}`;
  outcome.areTargetsMet &&= most === undefined || value <= most;
  console.log(`  ${name.padEnd(76)}${value.toFixed(value < 100 ? 1 : 0).padStart(7)} ${unit.padEnd(6)}${verdict}`);
}

export function showFailure(what, why) {
  outcome.areTargetsMet = false;
  console.log(`  FAILED: ${what}: ${why}`);
}

/** The steps that are measured on one master, with the time that they have together. */
export class Steps {
  #ending = new AbortController();
  #cleanUps = [];

  constructor(seconds) {
    this.endsAtMs = performance.now() + 1000 * seconds;
  }

  get secondsLeft() {
    return Math.max(0, this.endsAtMs - performance.now()) / 1000;
  }

  get hasGivenUp() {
    return this.#ending.signal.aborted;
  }

  /** Whether it worked. It may take this share of the time that is left, and is then told to stop and left behind. */
  async take(what, share, work) {
    const [seconds, own] = [share * this.secondsLeft, new AbortController()];
    const timer = setTimeout(() => own.abort(new Error(`it took over ${seconds.toFixed(0)} s`)), 1000 * seconds);
    const signal = AbortSignal.any([own.signal, this.#ending.signal]);
    try {
      signal.throwIfAborted();
      await Promise.race([once(signal, 'abort').then(() => signal.throwIfAborted()), work(signal)]);
      return true;
    } catch (error) {
      showFailure(what, (signal.reason ?? error).message);
      return false;
    } finally {
      clearTimeout(timer);
      own.abort();
    }
  }

  giveUp(why) {
    this.#ending.abort(new Error(why));
  }

  atEnd(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  async end() {
    await Promise.all(this.#cleanUps.splice(0).map((cleanUp) => cleanUp()));
  }
}
