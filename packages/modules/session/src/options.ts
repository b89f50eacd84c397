import { arg } from '@saltern/arguments';
import type * as z from 'zod';

/** SLS names or IDs, as a list or separated by commas. */
export const nameList = arg
  .list(arg.text)
  .transform((items) => items.flatMap((item) => item.split(',').map((name) => name.trim())).filter(Boolean))
  .meta({ type: 'list' });

export const mods = nameList.describe('The SLS files, by name or glob, as a list or separated by commas.');

export const test = arg.flag
  .optional()
  .describe('Only tell what would change. The default is `test` in the config, the grains or the pillar.');

export const queue = arg.flag.optional().describe('Wait for a state run that is under way, instead of failing.');

export const exclude = arg
  .of('text', 'list of mappings')
  .optional()
  .describe('What to leave out: SLS names separated by commas, or a list of `{sls: NAME}` and `{id: ID}`.');

export const syncMods = nameList
  .optional()
  .describe("The kinds of the tree's own modules to sync first, such as `states,modules`, or `all`.");

/** What any function that renders SLS files takes. */
export const treeOptions = {
  saltenv: arg.text.optional().describe('The environment whose files are used.'),
  pillarenv: arg.text.optional().describe('The one pillar environment to use.'),
  pillar: arg.mapping.optional().describe('Values to lay over the pillar, for this call.'),
  pillar_enc: arg.text.optional().describe('The renderer, such as `gpg`, that decrypts those values.'),
  force: arg.flag.optional().describe('Go on although custom grains have failed to load.'),
};

/** What any function that runs states takes. */
export const runOptions = {
  ...treeOptions,
  concurrent: arg.flag.default(false).describe('Run even while another state run is under way.'),
  mock: arg.flag.default(false).describe('Compile and order the states, but call none of them.'),
  failhard: arg.flag.optional().describe('End the run at its first failed state.'),
  state_events: arg.flag.optional().describe("Send each state's result to the master's event bus as it comes."),
  stored_plan: arg.text
    .refine((id) => /^(new|\d{20})$/.test(id), 'must be `new` or the id of a plan')
    .optional()
    .describe('`new` makes a plan and changes nothing. Its id runs the states only if they do what it showed.'),
  orchestration_jid: arg.ignored(),
  terse: arg.ignored(false),
  cache: arg.ignored(false),
  cache_name: arg.ignored('highstate'),
};

const allOptions = { ...runOptions, mods, test, queue, exclude };

export type StateOptions = Partial<z.output<z.ZodObject<typeof allOptions>>> & { readonly isSingle?: boolean };
