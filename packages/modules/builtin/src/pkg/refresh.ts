import { defineFact, type ReadContext } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { repoArgs } from './arguments.ts';
import { packagesOf } from './choose.ts';
import { lastRefresh } from './last-refresh.ts';
import type { PackageManager, RefreshOptions } from './manager.ts';
import { optionsKey } from './options-key.ts';

export interface RefreshRule extends RefreshOptions {
  /** True refreshes now and false never; otherwise it is done once a job, and again when the repositories change. */
  readonly refresh?: boolean;
}

const DECISIVE = { ...repoArgs, cache_valid_time: 0, failhard: 0, force: 0, gpgautoimport: 0, repos: 0 };

/** States that ask for it one after the other, with no step or guard between them, share one refresh. */
const refreshed = defineFact({
  identify: (options: RefreshOptions) => optionsKey(options, DECISIVE),
  async read(context, options: RefreshOptions) {
    try {
      return await (await packagesOf(context)).refresh(options);
    } finally {
      context.shared(lastRefresh).count++;
    }
  },
});

export const isRefreshDue = (context: ReadContext, manager: PackageManager, { refresh }: RefreshRule): boolean =>
  refresh ?? manager.sourcesStamp() !== context.shared(lastRefresh).sources;

export async function refreshLists(context: ReadContext, rule: RefreshRule): Promise<Map<string, boolean | null>> {
  const [manager, last] = [await packagesOf(context), context.shared(lastRefresh)];
  const sources = manager.sourcesStamp();
  if (!isRefreshDue(context, manager, rule)) return new Map();
  const indexes = await refreshed(context, rule).catch((cause) => {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`The package lists could not be refreshed: ${cause.message}`, { cause });
  });
  last.sources = sources;
  return indexes;
}
