import type { MasterSettings } from '@saltern/config';

/** All that a pillar depends on, besides its sources. */
interface PillarKey {
  readonly minion: string;
  /** Its sealed values are for this key. */
  readonly publicKey: string;
  readonly grains: Uint8Array;
  readonly saltenv?: string;
  readonly pillarenv?: string;
}

interface Entry extends PillarKey {
  readonly pillar: Uint8Array;
  readonly expiresMs: number;
}

/** A minion chooses its environments, and must not fill the master's memory with them. */
const MOST_PER_MINION = 8;

const fits = (entry: Entry, key: PillarKey): boolean =>
  entry.publicKey === key.publicKey &&
  entry.saltenv === key.saltenv &&
  entry.pillarenv === key.pillarenv &&
  Buffer.compare(entry.grains, key.grains) === 0;

/** What `pillar_cache` keeps, packed. With the setting off, it keeps nothing. */
export class PillarCache {
  private readonly minions = new Map<string, { entries: Entry[]; readonly clearedMs: number }>();

  constructor(private readonly settings: Pick<MasterSettings, 'pillar_cache' | 'pillar_cache_ttl'>) {}

  /** The newest first. */
  entriesOf(minion: string): Entry[] {
    return this.minions.get(minion)?.entries.filter(({ expiresMs }) => expiresMs > performance.now()) ?? [];
  }

  clearedMs(minion: string): number {
    return this.minions.get(minion)?.clearedMs ?? 0;
  }

  clear(minion: string): void {
    if (this.settings.pillar_cache) this.minions.set(minion, { entries: [], clearedMs: Date.now() });
  }

  async obtain(
    key: PillarKey,
    compile: () => Promise<Uint8Array>,
    isGood: (pillar: Uint8Array) => boolean,
  ): Promise<Uint8Array> {
    if (!this.settings.pillar_cache) return compile();
    const known = this.entriesOf(key.minion).find((entry) => fits(entry, key));
    if (known) return known.pillar;
    // A clearing during the compile replaces this, and so drops the result.
    const own = this.minions.get(key.minion) ?? { entries: [], clearedMs: 0 };
    this.minions.set(key.minion, own);
    const expiresMs = performance.now() + this.settings.pillar_cache_ttl * 1000;
    const pillar = await compile();
    if (isGood(pillar)) own.entries = [{ ...key, pillar, expiresMs }, ...own.entries].slice(0, MOST_PER_MINION);
    return pillar;
  }
}
