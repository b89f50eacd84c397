import type { ReadContext } from '@saltern/kit';
import { str, UserError } from '@saltern/values';
import type { Inventory, PackageManager } from './manager.ts';

export async function packagesOf(context: ReadContext): Promise<PackageManager> {
  const chosen = str(context.settings.providers.get('pkg') ?? (await context.grains()).get('os_family') ?? null);
  if (['Debian', 'aptpkg', 'apt'].includes(chosen)) return (await import('./apt/apt.ts')).openApt(context);
  if (['RedHat', 'yumpkg', 'dnf'].includes(chosen)) return (await import('./dnf/dnf.ts')).openDnf(context);
  throw new UserError(`Packages can be managed with apt and dnf only, not with those of '${chosen}'`, {
    hint: 'If this machine has one of the two, set `providers: {pkg: aptpkg}` or `{pkg: yumpkg}`.',
  });
}

export const inventoryOf = async (context: ReadContext): Promise<Inventory> => (await packagesOf(context)).inventory();
