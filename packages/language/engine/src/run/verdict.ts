import type { Chunk } from '../chunks/chunk.ts';
import type { RequisiteKind } from '../high/keywords.ts';
import { failed, passed, type StateResult, setsOffOthers } from './result.ts';

/** What became of the states that one item of a requisite names. */
export class Tally {
  readonly failures: Chunk[] = [];
  /** Those that changed something and did not fail. */
  readonly changers = new Set<Chunk>();
  #triggers?: readonly Chunk[];
  /** How many have been added. */
  size = 0;
  succeeded = 0;
  /** Those whose preview found something to do. */
  pending = 0;
  /** Those whose changes, by `skip_req`, set nothing off. */
  muted = 0;

  add(chunk: Chunk, outcome: StateResult): void {
    const { result, changes } = outcome;
    const isMuted = changes.size > 0 && !setsOffOthers(outcome);
    this.size++;
    if (isMuted) this.muted++;
    if (result === false) this.failures.push(chunk);
    else if (result === null && !isMuted) this.pending++;
    else this.succeeded++;
    if (result !== false && setsOffOthers(outcome)) this.changers.add(chunk);
  }

  /** The changers, as one list for all states that watch them. For a tally that is complete. */
  get triggers(): readonly Chunk[] {
    this.#triggers ??= [...this.changers];
    return this.#triggers;
  }
}

type Tallies = ReadonlyMap<RequisiteKind, readonly Tally[]>;

/** Either the result of a state that is not to run, or the watched states that changed. */
export type Verdict = { readonly instead: StateResult } | { readonly triggers: readonly Chunk[] };

const anyFailed = ({ failures }: Tally): boolean => failures.length > 0;
const anyChanged = ({ changers }: Tally): boolean => changers.size > 0;
const anyMuted = ({ muted }: Tally): boolean => muted > 0;
const isQuiet = (each: Tally): boolean => !anyFailed(each) && !anyChanged(each) && !anyMuted(each);
const anyPassed = ({ succeeded, pending }: Tally): boolean => succeeded + pending > 0;
// A state that a preview leaves open may yet fail, so its rescue is previewed too.
const mayHaveFailed = (each: Tally): boolean => anyFailed(each) || each.pending > 0;

function blocks(kind: RequisiteKind, tallies: readonly Tally[]): boolean {
  if (kind.startsWith('onfail') || !tallies.some(anyFailed)) return false;
  if (kind === 'onchanges_any') return !tallies.some(anyChanged);
  return !(kind.endsWith('_any') && tallies.some(anyPassed));
}

function hasNothingToRescue(kind: RequisiteKind, tallies: readonly Tally[]): boolean {
  if (kind === 'onfail_all') return tallies.some(({ succeeded }) => succeeded > 0);
  return kind.startsWith('onfail') && !tallies.some(mayHaveFailed);
}

const NOTHING_CHANGED = 'State was not run because none of the onchanges reqs changed';
const SKIPPED = 'State was not run because requisites were skipped by another state';

const notRun = (comment: string): Verdict => ({ instead: passed(comment, new Map().set('__state_ran__', false)) });

/** Decides from the results of its requisites whether a state runs. */
export function judge(byKind: Tallies): Verdict {
  // Most states only require others, or wait for a change that did not come.
  if (byKind.size === 1 && byKind.get('require')?.some(anyFailed) === false) return { triggers: [] };
  if (byKind.size === 1 && byKind.get('onchanges')?.every(isQuiet)) return notRun(NOTHING_CHANGED);
  const kinds = [...byKind];
  const of = (prefix: string): Tally[] => kinds.flatMap(([kind, tallies]) => (kind.startsWith(prefix) ? tallies : []));
  if (kinds.some(([kind, tallies]) => blocks(kind, tallies))) {
    const names = of('').flatMap(({ failures }) => failures.map(({ sls, id }) => `${sls ?? 'None'}.${id}`));
    return { instead: failed(`One or more requisite failed: ${[...new Set(names)].join(', ')}`) };
  }
  const prepared = byKind.get('prereq');
  if (prepared && !prepared.some((each) => each.pending > 0 || anyChanged(each))) {
    return prepared.some(anyMuted) ? notRun(SKIPPED) : { instead: passed('No changes detected') };
  }
  if (kinds.some(([kind, tallies]) => hasNothingToRescue(kind, tallies))) {
    return notRun('State was not run because onfail req did not change');
  }
  const onchanges = of('onchanges');
  if (onchanges.length > 0 && !onchanges.some(anyChanged))
    return notRun(onchanges.some(anyMuted) ? SKIPPED : NOTHING_CHANGED);
  const watched = of('watch')
    .filter(anyChanged)
    .map(({ triggers }) => triggers);
  return { triggers: watched.length > 1 ? [...new Set(watched.flat())] : (watched[0] ?? []) };
}
