import type { Body, Expression, Target } from '../syntax/tree.ts';
import type { Item } from '../values/item.ts';
import type { Frame } from './frame.ts';
import { type Scan, ScanWriter } from './scan-writer.ts';

/** Writing a scan costs as much as this many turns. */
const TURNS_BEFORE_SCAN = 2000;
const TURNS_BEFORE_RETRY = 100_000;
/** Starting one costs as much as this many. */
const COST_OF_SCAN = 2;
const MOST_CREDIT = 1000;

/**
 * Passes over the turns of a busy loop that would do nothing, as nearly all do where hosts are paired with hosts.
 * Every other turn, and any that it is unsure of, is left to the loop.
 */
export class Sieve {
  private wait = TURNS_BEFORE_SCAN;
  private credit = MOST_CREDIT;
  private scan: Scan | undefined;

  constructor(
    private readonly target: Target,
    /** A loop's body, or its condition. */
    private readonly work: Body | Expression,
  ) {}

  /** The position of the next item that needs its turn. `frame` is the one around the loop. */
  next(items: readonly Item[], from: number, frame: Frame): number {
    return this.wait-- > 0 ? from : this.search(items, from, frame);
  }

  private search(items: readonly Item[], from: number, frame: Frame): number {
    const { environment, budget } = frame.render;
    const comparesSecrets = environment.open !== undefined && environment.provenance?.marks.areInUse;
    this.scan ??= new ScanWriter().write(this.target, this.work);
    const next = comparesSecrets ? from : this.scan(items, from, frame);
    budget.step(next - from);
    this.credit = Math.min(MOST_CREDIT, this.credit + next - from - COST_OF_SCAN);
    this.wait = this.credit < 0 ? TURNS_BEFORE_RETRY : 0;
    if (this.credit < 0) this.credit = MOST_CREDIT;
    return next;
  }
}
