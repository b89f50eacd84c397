import type { Deed } from './deed.ts';

/** Each has an allowance of its own, so that strangers cannot drown out what a known user was refused. */
export type Crowd = 'strangers' | 'users' | 'minions' | 'keys' | 'hooks';

const HOUR_MS = 3_600_000;
const AN_HOUR = { ofOne: 60, ofAll: 300 };
const MOST_COUNTED_APART = 10;
const KEPT_IF_SHARED = ['user', 'eauth', 'token', 'address', 'function', 'reason'] as const;

interface Allowance {
  readonly endsMs: number;
  readonly bySource: Map<string, number>;
  used: number;
}

/** Bounds the records that cost their causer nothing. What is past the bound is counted. */
export class Floods {
  private readonly allowances = new Map<Crowd, Allowance>();
  private readonly counted = new Map<Crowd, Map<string, Deed>>();

  /** Whether the deed gets a record of its own. */
  admits(crowd: Crowd, deed: Deed, nowMs: number): boolean {
    const source = (crowd === 'users' || crowd === 'minions' ? deed.user : deed.address) ?? deed.via;
    let allowance = this.allowances.get(crowd);
    if (!allowance || allowance.endsMs <= nowMs) {
      allowance = { endsMs: nowMs + HOUR_MS, bySource: new Map(), used: 0 };
      this.allowances.set(crowd, allowance);
    }
    const own = allowance.bySource.get(source) ?? 0;
    if (own >= AN_HOUR.ofOne || allowance.used >= AN_HOUR.ofAll) {
      this.count(crowd, source, deed);
      return false;
    }
    allowance.bySource.set(source, own + 1);
    allowance.used++;
    return true;
  }

  /** What has been counted since the last call. */
  takeCounts(): Deed[] {
    const deeds = [...this.counted.values()].flatMap((bySource) => [...bySource.values()]);
    this.counted.clear();
    return deeds;
  }

  private count(crowd: Crowd, source: string, deed: Deed): void {
    const bySource = this.counted.get(crowd) ?? new Map<string, Deed>();
    const key = bySource.has(source) || bySource.size < MOST_COUNTED_APART ? source : '';
    const before = bySource.get(key) ?? { ...deed, count: 0 };
    const shared = KEPT_IF_SHARED.filter((name) => before[name] === deed[name]).map((name) => [name, deed[name]]);
    bySource.set(key, {
      ...Object.fromEntries(shared),
      via: before.via,
      kind: before.kind === deed.kind ? deed.kind : 'request',
      outcome: deed.outcome,
      count: (before.count ?? 0) + (deed.count ?? 1),
    });
    this.counted.set(crowd, bySource);
  }
}
