import type { ReadContext } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { packagesOf } from './choose.ts';
import type { PackageManager, RefreshOptions } from './manager.ts';

export interface RefreshRule extends RefreshOptions {
  /** True refreshes now and false never; otherwise it is done once a job, and again when the repositories change. */
  readonly refresh?: boolean;
}

/** The repositories for which this job last refreshed the lists. */
export const lastRefresh = (): { sources?: string } => ({});

export const isRefreshDue = (context: ReadContext, manager: PackageManager, { refresh }: RefreshRule): boolean =>
  refresh ?? manager.sourcesStamp() !== context.shared(lastRefresh).sources;

export async function refreshLists(context: ReadContext, rule: RefreshRule): Promise<Map<string, boolean | null>> {
  const [manager, last] = [await packagesOf(context), context.shared(lastRefresh)];
  const sources = manager.sourcesStamp();
  if (!isRefreshDue(context, manager, rule)) return new Map();
  const indexes = await manager.refresh(rule).catch((cause) => {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`The package lists could not be refreshed: ${cause.message}`, { cause });
  });
  last.sources = sources;
  return indexes;
}
