import { loadVersionOrders } from '@saltern/builtin';
import type { PackageGroup, PackageHost } from '@saltern/overview';
import { slices } from '@saltern/store';
import type { Loose } from '@saltern/values';
import type { Parts } from '../parts.ts';
import { giveWay } from '../turns.ts';
import { finderOf, partFor } from './lists.ts';

const MINIONS_A_READ = 200;

type Verdict = readonly [PackageGroup, PackageHost['packages']];

/** Sorts minions by what their last reports say of a package. */
export async function searchPackages(
  minions: readonly string[],
  { name, below }: { readonly name: string; readonly below?: string },
  { store, presence }: Parts<'presence' | 'store'>,
): Promise<Loose> {
  const { satisfies, debianOrder, rpmOrder } = await loadVersionOrders();
  const [find, part] = [finderOf(name), partFor(name)];
  const [linesByList, verdicts] = [new Map<string, string[]>(), new Map<string, Verdict>()];

  function judge(lines: readonly string[], manager: string): Verdict {
    if (lines.length === 0) return ['not_installed', undefined];
    const found = lines.map((line) => line.split(' ') as [string, string]);
    const versions = new Map<string, string>();
    for (const [one, version] of found)
      versions.set(one, versions.has(one) ? `${versions.get(one)},${version}` : version);
    if (below === undefined) return ['installed', Object.fromEntries(versions)];
    const order = manager === 'dpkg' ? debianOrder : rpmOrder;
    const isBelow = found.some(([, version]) => satisfies(version, `<${below}`, order));
    return [isBelow ? 'below' : 'not_below', Object.fromEntries(versions)];
  }

  const names: PackageGroup[] = below === undefined ? ['installed'] : ['below', 'not_below'];
  const groups = new Map([...names, 'not_installed'].map((group) => [group, new Map<string, PackageHost>()]));
  const unknown: string[] = [];
  for (const some of slices(minions, MINIONS_A_READ)) {
    await giveWay();
    const reports = new Map((await store.packages.reportsOf(some)).map((report) => [report.minion, report]));
    const unread = new Set([...reports.values()].map(({ digest }) => digest).filter((one) => !linesByList.has(one)));
    for (const [digest, bytes] of await store.packages.partOf([...unread], part)) {
      await giveWay();
      linesByList.set(digest, find(bytes));
    }
    for (const minion of some) {
      const report = reports.get(minion);
      const lines = report && linesByList.get(report.digest);
      if (!lines) {
        unknown.push(minion);
        continue;
      }
      await giveWay();
      const key = [report.manager, ...lines].join('\n');
      const [group, packages] = verdicts.get(key) ?? judge(lines, report.manager);
      verdicts.set(key, [group, packages]);
      const reported = new Date(report.reported_ms).toISOString();
      groups.get(group)?.set(minion, { packages, reported, connected: presence.isConnected(minion) });
    }
  }
  return { ...Object.fromEntries(groups), unknown };
}
