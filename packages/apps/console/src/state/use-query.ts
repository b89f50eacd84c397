import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Keywords, runner } from '../api/calls.ts';
import { onEvent } from '../api/events.ts';
import { type ApiFault, faultOf } from '../api/http.ts';
import { Pacer } from './pacer.ts';

export interface Refresh<T> {
  /** The tags of the events after which to ask again. */
  readonly on?: RegExp;
  /** Not all changes have an event: a minion's leaving has none. */
  readonly everyMs?: number | ((data: T | undefined) => number | undefined);
}

export interface Query<T> {
  /** The last answer, which stays while the next is awaited or the API is away. */
  readonly data?: T;
  readonly fault?: ApiFault;
  /** What is here was asked under another key. */
  readonly isOutdated: boolean;
  reload(): void;
}

const RETRY_MS = 3000;

type Outcome<T> = { readonly key?: string; readonly data?: T; readonly fault?: ApiFault };

/** Loads again whenever `key` changes, which therefore has to hold all that `load` and `refresh.on` depend on. */
export function useQuery<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  refresh: Refresh<T> = {},
): Query<T> {
  const [outcome, setOutcome] = useState<Outcome<T>>({});
  const pacer = useRef<Pacer | undefined>(undefined);

  useLayoutEffect(() => {
    const leaving = new AbortController();
    let last: Outcome<T> = {};

    async function work(): Promise<void> {
      if (document.hidden && last.key !== undefined) return;
      try {
        last = { key, data: await load(leaving.signal) };
      } catch (error) {
        const fault = faultOf(error);
        last = { key, fault, data: fault.kind === 'unreachable' ? last.data : undefined };
      }
      if (!leaving.signal.aborted) setOutcome(last);
    }

    // Each refusal is a line in the master's log, and asking again would not change it.
    const isForbidden = (): boolean => last.fault?.kind === 'authorization';

    function intervalMs(): number | undefined {
      if (isForbidden()) return undefined;
      if (last.fault?.kind === 'unreachable') return RETRY_MS;
      return typeof refresh.everyMs === 'function' ? refresh.everyMs(last.data) : refresh.everyMs;
    }

    const own = new Pacer(work, intervalMs);
    pacer.current = own;
    own.now();
    const stopListening = onEvent((tag) => refresh.on?.test(tag) && !isForbidden() && own.soon());
    document.addEventListener('visibilitychange', () => own.soon(), { signal: leaving.signal });
    return () => {
      leaving.abort();
      own.stop();
      stopListening();
    };
  }, [key]);

  return {
    data: outcome.data,
    fault: outcome.fault,
    isOutdated: outcome.key !== key,
    reload: () => pacer.current?.now(),
  };
}

export const useRunner = <T extends object>(fun: string, kwarg: Keywords, refresh?: Refresh<T>): Query<T> =>
  useQuery(JSON.stringify([fun, kwarg]), (signal) => runner<T>(fun, kwarg, { signal }), refresh);
