import { isMapping, str, UserError, type Value } from '@saltern/data';
import { arg, type Context, defineFunction, type FunctionDefinition } from '@saltern/engine';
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
    .describe('Collect the grains again when a file of `_grains/` or `_utils/` has changed.'),
  extmod_whitelist: arg.value.optional().describe(`Only these modules, ${listHelp}.`),
  extmod_blacklist: arg.value.optional().describe(`Not these modules, ${listHelp}.`),
});

type SyncArguments = z.output<typeof syncArguments>;

const splitAtCommas = (names: readonly Value[]): string[] => names.flatMap((name) => str(name).split(','));

function namesFor(kind: OwnCodeKind, list: Value | undefined): string[] | undefined {
  const names = isMapping(list) ? list.get(kind) : list;
  return names === undefined || names === null ? undefined : splitAtCommas([names].flat());
}

async function defaultEnvironments(context: Context): Promise<readonly string[]> {
  if (context.settings.saltenv !== undefined) return [context.settings.saltenv];
  const all = await context.files.environments();
  if (all.length < 2) return all;
  // A top file may need the very modules that are yet to be synced. Its faults are the highstate's to report.
  const tops = await context.tops({}).catch((error) => {
    if (error instanceof UserError) return new Map();
    throw error;
  });
  return all.filter((saltenv) => saltenv === 'base' || tops.has(saltenv));
}

async function sync(kinds: readonly OwnCodeKind[], args: SyncArguments, context: Context): Promise<string[][]> {
  const saltenvs = args.saltenv ? splitAtCommas(args.saltenv) : await defaultEnvironments(context);
  const known = args.saltenv ? await context.files.environments() : saltenvs;
  const unknown = saltenvs.find((saltenv) => !known.includes(saltenv));
  if (unknown !== undefined) throw new UserError(`There is no environment '${unknown}' to sync from`);
  const outcomes = await Promise.all(
    kinds.map((kind) => {
      const [whitelist, blacklist] = [namesFor(kind, args.extmod_whitelist), namesFor(kind, args.extmod_blacklist)];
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
  if (args.refresh && (changed.includes('grains') || changed.includes('utils'))) await context.refresh();
  return outcomes.map(({ updated }) => updated);
}

const syncOne = (kind: OwnCodeKind): FunctionDefinition =>
  defineFunction({
    doc: `Fetches \`_${kind}/\` from the file roots, and returns the names of the files that are new or changed.`,
    args: syncArguments,
    run: async (args, context) => (await sync([kind], args, context))[0],
  });

export const functions: Record<string, FunctionDefinition> = {
  sync_modules: syncOne('modules'),
  sync_states: syncOne('states'),
  sync_grains: syncOne('grains'),
  sync_utils: syncOne('utils'),
  sync_all: defineFunction({
    doc: 'Fetches `_modules/`, `_states/`, `_grains/` and `_utils/` from the file roots, and returns by kind what is new or changed.',
    args: syncArguments,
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
