import { arg, type Context, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { SYNCED_KINDS } from '@saltern/registry';
import * as z from 'zod';

const listHelp = 'as a list, as text with commas, or as a mapping of such by kind';

const syncArguments = z.object({
  saltenv: arg
    .list(arg.text)
    .optional()
    .describe('The environments to take the files from; else `base` and those that the top file gives this minion.'),
  refresh: arg.flag
    .default(true)
    .describe('After syncing `_grains/` or a changed `_utils/`, collect the grains again.'),
  extmod_whitelist: arg
    .of('text', 'list of texts', 'mapping')
    .optional()
    .describe(`In place of the setting: only these modules, ${listHelp}.`),
  extmod_blacklist: arg
    .of('text', 'list of texts', 'mapping')
    .optional()
    .describe(`In place of the setting: not these modules, ${listHelp}.`),
});

export const withPillarCache = syncArguments.extend({ clean_pillar_cache: arg.ignored(false, true) });

type SyncArguments = z.output<typeof syncArguments>;

export const sync = (kind: string, args: SyncArguments, context: Context): Promise<Record<string, string[]>> =>
  context.syncCode({
    kinds: [kind],
    saltenvs: args.saltenv,
    refresh: args.refresh,
    whitelist: args.extmod_whitelist,
    blacklist: args.extmod_blacklist,
  });

const syncOne = (kind: string): FunctionDefinition =>
  defineFunction({
    doc: `Fetches \`_${kind}/\` from the file roots, and returns the names of the files that are new or changed.`,
    examples: [`salt '*' saltutil.sync_${kind}`],
    args: kind === 'grains' || kind === 'pillar' ? withPillarCache : syncArguments,
    run: async (args, context) => (await sync(kind, args, context))[kind],
  });

/** Salt's kinds that Saltern has no use for. Scripts and templates index the answer by them. */
const NEVER_SYNCED = Object.fromEntries(
  ['clouds', 'executors', 'log_handlers', 'matchers', 'proxymodules', 'thorium'].map((kind) => [kind, []]),
);

export const functions: Record<string, FunctionDefinition> = {
  ...Object.fromEntries(SYNCED_KINDS.map((kind) => [`sync_${kind}`, syncOne(kind)])),
  sync_all: defineFunction({
    doc: 'Fetches `_modules/`, `_states/` and all other code that this machine can use from the file roots, and returns by kind what is new or changed.',
    examples: ["salt '*' saltutil.sync_all", "salt 'web*' saltutil.sync_all saltenv=base,dev"],
    args: withPillarCache,
    run: async (args, context) => ({ ...NEVER_SYNCED, ...(await sync('all', args, context)) }),
  }),
  list_extmods: defineFunction({
    doc: 'The files that this minion has synced, by kind.',
    examples: ["salt '*' saltutil.list_extmods"],
    run: (_args, context) => context.syncedCode(),
  }),
};
