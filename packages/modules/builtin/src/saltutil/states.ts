import { arg, defineState, type StateDefinition } from '@saltern/kit';
import { SYNCED_KINDS } from '@saltern/registry';
import * as z from 'zod';
import { sync, withPillarCache } from './sync.ts';

const syncing = (kind: string, named = kind): StateDefinition =>
  defineState({
    doc: `Fetches ${kind === 'all' ? "all of the tree's own code" : `\`_${kind}/\``}, which later states can then use.`,
    examples: [`fetch-code:\n  saltutil.sync_${named}:\n    - refresh: True`],
    undoable: 'needless',
    args: z.object({ name: arg.text.describe('Any name.'), ...withPillarCache.shape }),
    inspect: () => undefined,
    plan: (wanted) => ({
      steps: [{ wanted, changes: {}, touches: [] }],
      would: `saltutil.sync_${named} would have been run`,
      did: 'No updates to sync',
    }),
    async apply({ wanted }, context) {
      const changed = Object.entries(await sync(kind, wanted, context)).filter(([, names]) => names.length > 0);
      if (changed.length === 0) return {};
      return kind === 'all'
        ? { changes: Object.fromEntries(changed), comment: 'Sync performed' }
        : { changes: { [named]: changed.flatMap(([, names]) => names) }, comment: `Updated ${named}.` };
    },
  });

export const states: Record<string, StateDefinition> = {
  ...Object.fromEntries(['all', ...SYNCED_KINDS].map((kind) => [`sync_${kind}`, syncing(kind)])),
  sync_outputters: syncing('output', 'outputters'),
};
