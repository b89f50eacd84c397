import type { Targeting as Asked } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import { parseTarget, type Subject, type Target, type TargetOptions } from '@saltern/targeting';
import { compareText, repr } from '@saltern/values';
import type { KeyRing } from './key-ring.ts';
import type { MinionData } from './minion-data.ts';

type Targeting = Asked & Pick<TargetOptions, 'exactPillar' | 'timeLimit'>;

export interface Resolved {
  readonly minions: string[];
  /** The names in a list that no accepted minion has. */
  readonly missing: string[];
  /** Those that may or may not fit, since the master lacks their grains or their pillar. */
  readonly leftOut: string[];
}

/** The master alone decides who is targeted, from the accepted keys and what it has of each minion. */
export class Matcher {
  private lastWarning = '';

  constructor(
    private readonly keys: KeyRing,
    private readonly data: MinionData,
    private readonly settings: MasterSettings,
    private readonly log: Logger,
  ) {}

  resolve(targeting: Targeting, among: readonly string[] = this.keys.acceptedMinions()): Resolved {
    const target = this.parse(targeting);
    const resolved: Resolved = { minions: [], missing: [], leftOut: [] };
    if (target.ids) {
      for (const minion of [...new Set(target.ids)].sort(compareText))
        (this.keys.acceptedKeyOf(minion) === undefined ? resolved.missing : resolved.minions).push(minion);
      return resolved;
    }
    for (const minion of among) {
      const verdict = target.matches(this.subjectOf(minion));
      if (verdict !== false) (verdict ? resolved.minions : resolved.leftOut).push(minion);
    }
    if (resolved.leftOut.length > 0) this.warnOf(resolved.leftOut);
    return resolved;
  }

  includes(targeting: Targeting, minion: string): boolean | undefined {
    return this.parse(targeting).matches(this.subjectOf(minion));
  }

  /** Most targets need neither grains nor pillar, so each is unpacked only when it is looked at. */
  subjectOf(id: string): Subject {
    const { data } = this;
    let grains: Pick<Subject, 'grains'> | undefined;
    let pillar: Pick<Subject, 'pillar'> | undefined;
    return {
      id,
      get grains() {
        grains ??= { grains: data.has(id) ? data.grainsOf(id) : undefined };
        return grains.grains;
      },
      get pillar() {
        pillar ??= { pillar: data.goodPillarOf(id) };
        return pillar.pillar;
      },
    };
  }

  parse({ target, targetType, delimiter, exactPillar, timeLimit }: Targeting): Target {
    return parseTarget(target, targetType, { delimiter, exactPillar, timeLimit, nodegroups: this.settings.nodegroups });
  }

  private warnOf(leftOut: string[]): void {
    const warning = `Left out of a target, since the master lacks their grains or a good pillar: ${repr(leftOut)}`;
    if (warning !== this.lastWarning) this.log.warn(warning);
    this.lastWarning = warning;
  }
}
