import type { Targeting as Asked } from '@saltern/client';
import type { MasterSettings } from '@saltern/config';
import { compareText, type Mapping } from '@saltern/data';
import { parseTarget, type Target } from '@saltern/targeting';
import type { KeyRing } from './key-ring.ts';
import type { MinionData } from './minion-data.ts';

type Targeting = Asked & { readonly exactPillar?: boolean };

/** The master alone decides who is targeted, from the accepted keys and what it has of each minion. */
export class Matcher {
  constructor(
    private readonly keys: KeyRing,
    private readonly data: MinionData,
    private readonly settings: MasterSettings,
  ) {}

  /** `missing` are the names in a list that no accepted minion has. */
  resolve(targeting: Targeting): { minions: string[]; missing: string[] } {
    const target = this.parse(targeting);
    if (target.ids) {
      const named = [...new Set(target.ids)].sort(compareText);
      const isAccepted = (minion: string): boolean => this.keys.acceptedKeyOf(minion) !== undefined;
      return { minions: named.filter(isAccepted), missing: named.filter((minion) => !isAccepted(minion)) };
    }
    return {
      minions: this.keys.acceptedMinions().filter((minion) => target.matches(this.subjectOf(minion))),
      missing: [],
    };
  }

  includes(targeting: Targeting, minion: string): boolean {
    return this.parse(targeting).matches(this.subjectOf(minion));
  }

  private parse({ target, targetType, ...options }: Targeting): Target {
    return parseTarget(target, targetType, { ...options, nodegroups: this.settings.nodegroups });
  }

  /** Most targets need neither grains nor pillar, so each is unpacked only when it is looked at. */
  private subjectOf(id: string): { id: string; grains: Mapping; pillar: Mapping } {
    const { data } = this;
    let grains: Mapping | undefined;
    let pillar: Mapping | undefined;
    return {
      id,
      get grains() {
        grains ??= data.grainsOf(id);
        return grains;
      },
      get pillar() {
        pillar ??= data.pillarOf(id);
        return pillar;
      },
    };
  }
}
