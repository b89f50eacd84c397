import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Keywords, runner } from '../api/calls.ts';
import { onContactBack, outage } from '../api/contact.ts';
import { onEvent } from '../api/events.ts';
import { type ApiFault, faultOf } from '../api/http.ts';
import { Pacer } from './pacer.ts';

export interface Refresh<T> {
  /** The tags of the events after which to ask again. */
  readonly on?: RegExp;
  /** Not all changes have an event: a minion's leaving has none. */
  readonly everyMs?: number | ((data: T | undefined) => number | undefined);
  /** The answer under the former key stays until the next has come, for a page that says so or shows much the same. */
  readonly keepsOld?: boolean;
}

export interface Query<T> {
  /** The last answer, which stays while the next is awaited or the API is away. */
  readonly data?: T;
  /** When `data` came. */
  readonly asOfMs?: number;
  readonly fault?: ApiFault;
  /** No answer has come under this key yet. */
  readonly isOutdated: boolean;
  reload(): void;
}

const RETRY_MS = 3000;
/** So that a fault does not stay on a page that would not ask again. */
const AFTER_A_FAULT_MS = 15_000;

type Outcome<T> = Pick<Query<T>, 'data' | 'asOfMs' | 'fault'> & { readonly key?: string };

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
        if (outage.value) throw outage.value.fault;
        last = { key, data: await load(leaving.signal), asOfMs: Date.now() };
      } catch (error) {
        const fault = faultOf(error);
        last = { ...(fault.kind === 'unreachable' && last), key, fault };
      }
      if (!leaving.signal.aborted) setOutcome(last);
    }

    // Each refusal is a line in the master's log, and asking again would not change it.
    const isForbidden = (): boolean => last.fault?.kind === 'authorization';

    function intervalMs(): number | undefined {
      if (isForbidden()) return undefined;
      if (last.fault?.kind === 'unreachable') return RETRY_MS;
      const everyMs = typeof refresh.everyMs === 'function' ? refresh.everyMs(last.data) : refresh.everyMs;
      return everyMs ?? (last.fault && AFTER_A_FAULT_MS);
    }

    const own = new Pacer(work, intervalMs);
    pacer.current = own;
    own.now();
    const stopListening = onEvent((tag) => refresh.on?.test(tag) && !isForbidden() && own.soon());
    const stopWaiting = onContactBack(() => {
      if (last.fault?.kind === 'unreachable') setOutcome({ ...last, fault: undefined });
      if (!isForbidden()) own.now();
    });
    document.addEventListener('visibilitychange', () => own.soon(), { signal: leaving.signal });
    return () => {
      leaving.abort();
      own.stop();
      stopListening();
      stopWaiting();
    };
  }, [key]);

  const isOutdated = outcome.key !== key;
  const { data, asOfMs }: Outcome<T> = isOutdated && !refresh.keepsOld ? {} : outcome;
  return {
    data,
    asOfMs,
    fault: isOutdated ? undefined : outcome.fault,
    isOutdated,
    reload: () => pacer.current?.now(),
  };
}

export const useRunner = <T extends object>(fun: string, kwarg: Keywords, refresh?: Refresh<T>): Query<T> =>
  useQuery(JSON.stringify([fun, kwarg]), (signal) => runner<T>(fun, kwarg, { signal }), refresh);
