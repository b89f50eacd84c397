import type { ReadContext } from '@saltern/kit';
import { str, UserError } from '@saltern/values';
import type { Inventory, PackageManager, RefreshOptions } from './manager.ts';

export interface RefreshRule extends RefreshOptions {
  /** True refreshes now and false never; otherwise it is done once a job, and again when the repositories change. */
  readonly refresh?: boolean;
}

/** The machine's package manager, with what one job remembers of it. */
class PackageSession {
  #known?: { readonly stamp: string; readonly inventory: Promise<Inventory> };
  #refreshedSources?: string;

  constructor(readonly manager: PackageManager) {}

  /** Read once, and again only when something, whatever it was, has changed the database. */
  async inventory(): Promise<Inventory> {
    const stamp = await this.manager.databaseStamp();
    if (this.#known?.stamp !== stamp) this.#known = { stamp, inventory: this.manager.readInventory() };
    return this.#known.inventory;
  }

  async refresh(rule: RefreshRule): Promise<Map<string, boolean | null>> {
    const sources = this.manager.sourcesStamp();
    if (!(rule.refresh ?? sources !== this.#refreshedSources)) return new Map();
    try {
      const indexes = await this.manager.refresh(rule);
      this.#refreshedSources = sources;
      return indexes;
    } catch (cause) {
      if (!(cause instanceof UserError)) throw cause;
      throw new UserError(`The package lists could not be refreshed: ${cause.message}`, { cause });
    }
  }

  /** For a change that the list of repositories does not show, such as a new key. */
  forgetRefresh(): void {
    this.#refreshedSources = undefined;
  }
}

/** Salt's name for this machine's package manager. */
export async function packageProviderOf(context: ReadContext): Promise<'aptpkg' | 'yumpkg'> {
  const chosen = str(context.settings.providers.get('pkg') ?? (await context.grains()).get('os_family') ?? null);
  if (['Debian', 'aptpkg', 'apt'].includes(chosen)) return 'aptpkg';
  if (['RedHat', 'yumpkg', 'dnf'].includes(chosen)) return 'yumpkg';
  throw new UserError(`Packages can be managed with apt and dnf only, not with those of '${chosen}'`, {
    hint: 'If this machine has one of the two, set `providers: {pkg: aptpkg}` or `{pkg: yumpkg}`.',
  });
}

async function openSession(context: ReadContext): Promise<PackageSession> {
  const isApt = (await packageProviderOf(context)) === 'aptpkg';
  const open = isApt ? (await import('./apt/index.ts')).openApt : (await import('./dnf/index.ts')).openDnf;
  return new PackageSession(open(context));
}

export const packagesOf = (context: ReadContext): Promise<PackageSession> => context.shared(openSession);
