import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Keywords, runner } from '../api/calls.ts';
import { onContactBack, outage } from '../api/contact.ts';
import { type ApiFault, faultOf } from '../api/http.ts';
import { Pacer } from './pacer.ts';

/** The most that the runners take. */
const MOST_AT_ONCE = 200;
const MOST_KEPT = 2000;
const NOT_ANSWERED = Symbol();

interface Details<Row> {
  readonly rows: ReadonlyMap<string, Row>;
  /** A refusal. An outage has a notice of its own. */
  readonly fault?: ApiFault;
  /** Names the minions that are on the screen. */
  want(minions: readonly string[]): void;
}

/**
 * What a runner says of the minions that are on the screen, so that a long list costs no more than a short one.
 * A minion is asked for again when its `versionOf` changes.
 */
export function useDetails<Row extends { readonly id: string }>(
  fun: string,
  kwarg: Keywords,
  versionOf: (minion: string) => unknown,
): Details<Row> {
  const key = JSON.stringify([fun, kwarg]);
  const kept = useMemo(() => ({ rows: new Map<string, Row>(), versions: new Map<string, unknown>() }), [key]);
  const [{ fault }, setOutcome] = useState<{ fault?: ApiFault }>({});
  const wanted = useRef<readonly string[]>([]);
  const latestVersionOf = useRef(versionOf);
  latestVersionOf.current = versionOf;

  const outdated = (): string[] =>
    wanted.current.filter((id) => !kept.versions.has(id) || kept.versions.get(id) !== latestVersionOf.current(id));

  async function load(): Promise<void> {
    if (kept.versions.size > MOST_KEPT) for (const map of [kept.rows, kept.versions]) map.clear();
    const minions = outdated().slice(0, MOST_AT_ONCE);
    if (minions.length === 0 || outage.value) return;
    // Also if the call is refused, or showing the refusal would ask again without end.
    for (const id of minions) kept.versions.set(id, latestVersionOf.current(id));
    try {
      for (const row of await runner<Row[]>(fun, { ...kwarg, minions })) kept.rows.set(row.id, row);
      setOutcome({});
    } catch (error) {
      const failure = faultOf(error);
      const isUnanswered = failure.kind === 'unreachable';
      if (isUnanswered) for (const id of minions) kept.versions.set(id, NOT_ANSWERED);
      setOutcome(isUnanswered ? {} : { fault: failure });
    }
  }

  const pacer = useMemo(() => new Pacer(load, () => undefined), [kept]);
  useEffect(() => () => pacer.stop(), [pacer]);
  useEffect(() => onContactBack(() => pacer.now()), [pacer]);

  function want(minions: readonly string[]): void {
    wanted.current = minions;
    if (minions.some((id) => !kept.versions.has(id))) pacer.now();
    else if (outdated().length > 0) pacer.soon();
  }

  return { rows: kept.rows, fault, want };
}
