import type { Host, ReadContext, ReadOnlyHost } from '@saltern/kit';
import type { Effects, PackageManager, Versions } from './manager.ts';

/** What the earlier states of a preview would have done. */
interface Assumed {
  readonly versions: Map<string, string>;
  readonly purged: Set<string>;
  readonly holds: Map<string, boolean>;
  hasNewRepos?: boolean;
}

export const assumedIn = (host: ReadOnlyHost) => host.assumed?.get(assumedIn) as Assumed | undefined;

function assumptionsOf(host: Host): Assumed {
  const assumed = assumedIn(host) ?? { versions: new Map(), purged: new Set(), holds: new Map() };
  host.assumed?.set(assumedIn, assumed);
  return assumed;
}

export function assumeEffects(host: Host, effects: Effects, purged: readonly string[]): void {
  const assumed = assumptionsOf(host);
  for (const [name, version] of effects) assumed.versions.set(name, version);
  for (const name of purged) assumed.purged.add(name);
}

export const assumeHolds = (names: readonly string[], held: boolean) => (host: Host) => {
  for (const name of names) assumptionsOf(host).holds.set(name, held);
};

export function assumeNewRepos(host: Host): void {
  assumptionsOf(host).hasNewRepos = true;
}

/** The manager as the later states of a preview see it. */
export function withAssumptions(manager: PackageManager, { host }: ReadContext): PackageManager {
  const assumed = assumedIn(host);
  if (assumed === undefined) return manager;
  const { versions, purged, holds } = assumed;
  const untouched = (all: Versions): Versions => new Map([...all].filter(([name]) => !versions.has(name)));
  return {
    ...manager,
    async inventory(named) {
      const { installed, unfinished, remnants, toPurge } = await manager.inventory(named);
      const brought = [...versions].flatMap(([name, version]) => (version ? [[name, [version]] as const] : []));
      return {
        installed: new Map([...untouched(installed), ...brought]),
        unfinished: untouched(unfinished),
        remnants: new Map([...remnants].filter(([name]) => !purged.has(name) && !versions.get(name))),
        toPurge: untouched(toPurge),
      };
    },
    async readHolds() {
      const all = [...Array.from(holds.keys(), (name) => [name, name] as const), ...(await manager.readHolds())];
      return new Map(all.filter(([name]) => holds.get(name) ?? true));
    },
    async upgrades(options) {
      const isDue = (name: string, version: string): boolean => {
        const now = versions.get(name);
        return !holds.get(name) && (now === undefined || (now !== '' && manager.order.compare(version, now) > 0));
      };
      return new Map([...(await manager.upgrades(options))].filter(([name, version]) => isDue(name, version)));
    },
  };
}
