import { arg, type Context, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { isMapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { syncCode } from './sync-code.ts';
import { OWN_CODE_KINDS, type OwnCodeKind, readSyncedCode } from './sync-folder.ts';

const listHelp = 'as a list, as text with commas, or as a mapping of such by kind';

const syncArguments = z.object({
  saltenv: arg
    .list(arg.text)
    .optional()
    .describe('The environments to take the files from; else `base` and those that the top file gives this minion.'),
  refresh: arg.flag
    .default(true)
    .describe('After syncing `_grains/` or a changed `_utils/`, collect the grains again.'),
  extmod_whitelist: arg.value.optional().describe(`In place of the setting: only these modules, ${listHelp}.`),
  extmod_blacklist: arg.value.optional().describe(`In place of the setting: not these modules, ${listHelp}.`),
});

const withGrains = syncArguments.extend({ clean_pillar_cache: arg.ignored(false, true) });

type SyncArguments = Partial<z.output<typeof syncArguments>>;

const splitAtCommas = (names: readonly Value[]): string[] => names.flatMap((name) => str(name).split(','));

function namesFor(kind: OwnCodeKind, list: Value | undefined): string[] | undefined {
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

/** Gives the new or changed files of each kind. Without `refresh`, grains are collected again only if their code changed. */
async function sync(kinds: readonly OwnCodeKind[], args: SyncArguments, context: Context): Promise<string[][]> {
  const { settings } = context;
  const saltenvs = await (args.saltenv
    ? namedEnvironments(splitAtCommas(args.saltenv), context)
    : defaultEnvironments(context));
  const outcomes = await Promise.all(
    kinds.map((kind) => {
      const whitelist = namesFor(kind, args.extmod_whitelist ?? settings.extmod_whitelist);
      const blacklist = namesFor(kind, args.extmod_blacklist ?? settings.extmod_blacklist);
      return syncCode(kind, { saltenvs, whitelist, blacklist }, context);
    }),
  );
  if (outcomes.some(({ changed }) => changed)) context.catalog.reload();
  // Loading the new files now reports a broken one to whoever synced it. Python's wait for their first use,
  // since their `__virtual__` may need the new grains, or what a state is yet to install.
  for (const [index, { compiled }] of outcomes.entries()) {
    if (kinds[index] !== 'grains') for (const name of compiled) await context.catalog.module(name);
  }
  const changed = kinds.filter((_, index) => outcomes[index]?.changed);
  const hasNewCode = changed.includes('grains') || changed.includes('utils');
  if (args.refresh === undefined ? hasNewCode : args.refresh && (hasNewCode || kinds.includes('grains')))
    await context.refresh();
  return outcomes.map(({ updated }) => updated);
}

/** Before a state run: each kind that is named, or `all`. */
export async function syncForRun(
  names: readonly string[],
  saltenv: string | undefined,
  context: Context,
): Promise<void> {
  const unknown = names.find((name) => name !== 'all' && !OWN_CODE_KINDS.some((kind) => kind === name));
  if (unknown !== undefined) throw new UserError(`'saltutil.sync_${unknown}' is not available`);
  const kinds = OWN_CODE_KINDS.filter((kind) => names.includes(kind) || names.includes('all'));
  await sync(kinds, { saltenv: saltenv === undefined ? undefined : [saltenv] }, context);
}

const syncOne = (kind: OwnCodeKind): FunctionDefinition =>
  defineFunction({
    doc: `Fetches \`_${kind}/\` from the file roots, and returns the names of the files that are new or changed.`,
    args: kind === 'grains' ? withGrains : syncArguments,
    run: async (args, context) => (await sync([kind], args, context))[0],
  });

export const functions: Record<string, FunctionDefinition> = {
  sync_modules: syncOne('modules'),
  sync_states: syncOne('states'),
  sync_grains: syncOne('grains'),
  sync_utils: syncOne('utils'),
  sync_all: defineFunction({
    doc: 'Fetches `_modules/`, `_states/`, `_grains/` and `_utils/` from the file roots, and returns by kind what is new or changed.',
    args: withGrains,
    async run(args, context) {
      const updated = await sync(OWN_CODE_KINDS, args, context);
      return Object.fromEntries(OWN_CODE_KINDS.map((kind, index) => [kind, updated[index]]));
    },
  }),
  list_extmods: defineFunction({
    doc: 'The files that this minion has synced, by kind.',
    args: z.object({}),
    run: (_args, { settings }) =>
      Object.fromEntries(OWN_CODE_KINDS.map((kind) => [kind, Object.keys(readSyncedCode(settings, kind))])),
  }),
};
