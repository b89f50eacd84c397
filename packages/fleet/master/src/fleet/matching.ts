import type { Targeting as Asked } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import { parseTarget, type Subject, type Target, type TargetOptions } from '@saltern/targeting';
import { compareText, type Mapping, repr, UserError } from '@saltern/values';
import { giveWay } from '../turns.ts';
import { DataIndex } from './index/data-index.ts';
import type { MinionRows } from './index/rows.ts';
import type { KeyRing } from './key-ring.ts';
import type { MinionData } from './minion-data.ts';

type Targeting = Asked & Pick<TargetOptions, 'exactPillar' | 'timeLimit'>;
type Data = Pick<MinionData, 'grainsOf' | 'goodPillarOf' | 'has' | 'rows'>;

export interface Resolved {
  readonly minions: string[];
  /** The names in a list that no accepted minion has. */
  readonly missing: string[];
  /** Those that may or may not fit, since the master lacks their grains or their pillar. */
  readonly leftOut: string[];
}

const MINIONS_A_STEP = 32;
/** Of minions' and users' targets. Each holds memory that grows with the fleet. */
const MOST_LIMITED_SEARCHES = 4;
const MOST_NAMED_IN_THE_LOG = 100;

/** Most targets need neither grains nor pillar whole, so each is unpacked only when it is looked at. */
class LazySubject implements Subject {
  private ownGrains?: Mapping;
  private ownPillar?: Mapping;

  constructor(
    readonly id: string,
    private readonly data: Data,
  ) {}

  get grains(): Mapping | undefined {
    this.ownGrains ??= this.data.has(this.id) ? this.data.grainsOf(this.id) : undefined;
    return this.ownGrains;
  }

  get pillar(): Mapping | undefined {
    this.ownPillar ??= this.data.goodPillarOf(this.id);
    return this.ownPillar;
  }
}

/** The master alone decides who is targeted, from the accepted keys and what it has of each minion. */
export class Matcher {
  private readonly index: DataIndex;
  /** The rules have an index of their own, out of which no other target can push them. */
  private readonly standingIndex: DataIndex;
  private readonly prepared = new Map<string, () => boolean>();
  private limitedSearches = 0;
  private readonly waitingSearches: (() => void)[] = [];
  private lastWarning = '';

  constructor(
    private readonly keys: Pick<KeyRing, 'acceptedKeyOf' | 'acceptedMinions'>,
    private readonly data: Data,
    private readonly settings: Pick<MasterSettings, 'nodegroups'>,
    private readonly log: Logger,
  ) {
    [this.index, this.standingIndex] = [new DataIndex(data.rows), new DataIndex(data.rows)];
  }

  /** The master goes on serving meanwhile: the first look at a path reads every minion's data. */
  async search(targeting: Targeting, { isQuiet = false } = {}): Promise<Resolved> {
    const isLimited = targeting.timeLimit !== undefined;
    if (isLimited && this.limitedSearches++ >= MOST_LIMITED_SEARCHES)
      await new Promise<void>((resolve) => this.waitingSearches.push(resolve));
    try {
      // Small searches, one after the other, would else never give way.
      if (isLimited) await giveWay();
      const resolved = await this.inSteps(targeting, this.index);
      if (!isQuiet) this.warnOf(resolved.leftOut);
      return resolved;
    } finally {
      if (isLimited && this.limitedSearches-- > MOST_LIMITED_SEARCHES) this.waitingSearches.shift()?.();
    }
  }

  /** For the access rules, whose checks cannot wait. */
  resolve(targeting: Targeting): Resolved {
    const steps = this.steps(targeting, this.standingIndex);
    for (;;) {
      const { done, value } = steps.next();
      if (!done) continue;
      this.warnOf(value.leftOut);
      return value;
    }
  }

  /** For the compound targets of rules. After this, `resolve` has to read only what changes from now on. */
  async prepare(targets: readonly string[]): Promise<void> {
    for (const target of targets) {
      if (this.prepared.get(target)?.()) continue;
      const targeting = { target, targetType: 'compound' };
      try {
        const isCurrent = this.watch(targeting);
        await this.inSteps(targeting, this.standingIndex);
        this.prepared.set(target, isCurrent);
      } catch (error) {
        // It is for `resolve` to say so, if the rule is needed at all.
        if (!(error instanceof UserError)) throw error;
      }
    }
  }

  /** Tells later whether nothing has changed since now on which the target's minions depend. */
  watch(targeting: Targeting): () => boolean {
    const sources = new Set<keyof MinionRows['versions']>(['deletions']);
    this.parse(targeting, ({ source }) => void sources.add(source));
    const state = (): unknown[] => [
      this.keys.acceptedMinions(),
      this.settings.nodegroups,
      ...[...sources].map((source) => this.data.rows.versions[source]),
    ];
    const before = state();
    return () => state().every((now, at) => now === before[at]);
  }

  includes(targeting: Targeting, minion: string): boolean | undefined {
    return this.parse(targeting).matches(this.subjectOf(minion));
  }

  subjectOf(id: string): Subject {
    return new LazySubject(id, this.data);
  }

  parse({ target, targetType, delimiter, exactPillar, timeLimit }: Targeting, index?: TargetOptions['index']): Target {
    const { nodegroups } = this.settings;
    return parseTarget(target, targetType, { delimiter, exactPillar, timeLimit, nodegroups, index });
  }

  warnOf(leftOut: readonly string[]): void {
    if (leftOut.length === 0) return;
    const more = leftOut.length - MOST_NAMED_IN_THE_LOG;
    const named = `${repr(leftOut.slice(0, MOST_NAMED_IN_THE_LOG))}${more > 0 ? ` and ${more} more` : ''}`;
    const warning = `Left out of a target, since the master lacks their grains or a good pillar: ${named}`;
    if (warning !== this.lastWarning) this.log.warn(warning);
    this.lastWarning = warning;
  }

  private async inSteps(targeting: Targeting, index: DataIndex): Promise<Resolved> {
    const steps = this.steps(targeting, index);
    for (;;) {
      const { done, value } = steps.next();
      if (done) return value;
      const turn = giveWay();
      if (turn) await turn;
    }
  }

  private *steps(targeting: Targeting, index: DataIndex): Generator<void, Resolved> {
    const target = this.parse(targeting, index.open());
    const isAccepted = (minion: string): boolean => this.keys.acceptedKeyOf(minion) !== undefined;
    const [minions, missing, leftOut]: [string[], string[], string[]] = [[], [], []];
    if (target.ids) {
      for (const minion of [...new Set(target.ids)].sort(compareText))
        (isAccepted(minion) ? minions : missing).push(minion);
      return { minions, missing, leftOut };
    }
    if (target.only !== undefined) return { minions: [target.only].filter(isAccepted), missing, leftOut };
    const accepted = this.keys.acceptedMinions();
    for (let at = 0; at < accepted.length; at += MINIONS_A_STEP) {
      if (at > 0) yield;
      this.judge(target, accepted.slice(at, at + MINIONS_A_STEP), minions, leftOut);
    }
    if (accepted === this.keys.acceptedMinions()) return { minions, missing, leftOut };
    return { minions: minions.filter(isAccepted), missing, leftOut: leftOut.filter(isAccepted) };
  }

  private judge(target: Target, some: readonly string[], minions: string[], leftOut: string[]): void {
    for (const minion of some) {
      const verdict = target.matches(this.subjectOf(minion));
      if (verdict !== false) (verdict ? minions : leftOut).push(minion);
    }
  }
}
