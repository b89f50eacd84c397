import type { Context, SyncRequest } from '@saltern/engine';
import { KINDS, type KindName, SYNCED_KINDS, storedKinds } from '@saltern/registry';
import { isMapping, str, UserError, type Value } from '@saltern/values';
import { copyCode } from './copy.ts';

const splitAtCommas = (names: readonly Value[]): string[] => names.flatMap((name) => str(name).split(','));

function namesFor(kind: KindName, list: Value | undefined): string[] | undefined {
  const names = isMapping(list) ? list.get(kind) : list;
  return names === undefined || names === null ? undefined : splitAtCommas([names].flat());
}

async function defaultEnvironments(context: Context): Promise<readonly string[]> {
  if (context.settings.saltenv !== undefined) return [context.settings.saltenv];
  const all = await context.files.environments();
  if (all.length === 1 && all[0] === 'base') return all;
  // A top file may need the very modules that are yet to be synced. Its faults are the highstate's to report.
  const tops = await context.tops({}).catch((error) => {
    if (error instanceof UserError) return new Map();
    throw error;
  });
  return [...new Set([...all, 'base', ...tops.keys()])].filter((saltenv) => saltenv === 'base' || tops.has(saltenv));
}

async function namedEnvironments(names: readonly string[], { files }: Context): Promise<readonly string[]> {
  const listed = await files.environments();
  for (const saltenv of names) {
    // Those that the root `__env__` serves are in no list.
    if (!listed.includes(saltenv) && (await files.list(saltenv)).files.length === 0)
      throw new UserError(`There is no environment '${saltenv}' to sync from`);
  }
  return names;
}

/** `all` is those that this machine can use. Only on a master does a context have runners. */
function kindsNamed(names: readonly string[], { settings, runner }: Context): KindName[] {
  const unknown = names.find((name) => name !== 'all' && !SYNCED_KINDS.some((kind) => kind === name));
  if (unknown !== undefined) throw new UserError(`'saltutil.sync_${unknown}' is not available`);
  const isHere = { all: true, compiler: settings.file_client === 'local', master: runner !== undefined };
  return SYNCED_KINDS.filter(
    (kind) => names.includes(kind) || (names.includes('all') && isHere[KINDS[kind].syncedBy ?? 'all']),
  );
}

export async function syncCode(request: SyncRequest, context: Context): Promise<Record<string, string[]>> {
  const kinds = kindsNamed(request.kinds, context);
  const { settings } = context;
  const saltenvs = await (request.saltenvs
    ? namedEnvironments(splitAtCommas(request.saltenvs), context)
    : defaultEnvironments(context));
  const stored = storedKinds(settings);
  const outcomes = await Promise.all(
    kinds.map((kind) => {
      const whitelist = namesFor(kind, request.whitelist ?? settings.extmod_whitelist);
      const blacklist = namesFor(kind, request.blacklist ?? settings.extmod_blacklist);
      return copyCode(kind, { saltenvs, whitelist, blacklist }, context, stored.includes(kind));
    }),
  );
  if (outcomes.some(({ changed }) => changed)) context.catalog.reload();
  // Loading the new files now reports a broken one to whoever synced it. Python's wait for their first use,
  // since their `__virtual__` may need the new grains, or what a state is yet to install.
  for (const [index, { compiled }] of outcomes.entries()) {
    if (kinds[index] === 'modules' || kinds[index] === 'states')
      for (const name of compiled) await context.catalog.module(name);
  }
  const changed = kinds.filter((_, index) => outcomes[index]?.changed);
  const hasNewCode = changed.includes('grains') || changed.includes('utils');
  if (request.refresh === undefined ? hasNewCode : request.refresh && (hasNewCode || kinds.includes('grains')))
    await context.refresh();
  return Object.fromEntries(kinds.map((kind, index) => [kind, outcomes[index]?.updated ?? []]));
}
