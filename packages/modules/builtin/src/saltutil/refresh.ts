import { join } from 'node:path';
import { arg, defineFunction, type FunctionDefinition } from '@saltern/kit';
import * as z from 'zod';

const refreshPillar = defineFunction({
  doc: "Compiles the minion's pillar again. It returns only when that is done, so there is no need to wait.",
  examples: ["salt '*' saltutil.refresh_pillar"],
  inDaemon: true,
  args: z.object({
    wait: arg.flag.optional().describe('It always waits.'),
    timeout: arg.number.optional().describe('With `wait` in Salt; here a compile has its own limit.'),
    clean_cache: arg.flag.optional().describe('No cache is ever used for it.'),
  }),
  run: (_args, context) => context.refresh('pillar').then(() => true),
});

export const functions: Record<string, FunctionDefinition> = {
  refresh_pillar: refreshPillar,
  pillar_refresh: refreshPillar,
  refresh_grains: defineFunction({
    doc: "Looks at the machine and the config's grains again, and compiles the pillar for what it finds.",
    examples: ["salt '*' saltutil.refresh_grains"],
    args: z.object({
      refresh_pillar: arg.flag.optional().describe('The pillar always follows the grains.'),
      clean_pillar_cache: arg.flag.optional().describe('No cache is ever used for it.'),
    }),
    run: (_args, context) => context.refresh().then(() => true),
  }),
  refresh_beacons: defineFunction({
    doc: "Compiles the minion's pillar again, so that the daemon follows the beacons that it has now.",
    run: (_args, context) => context.refresh('pillar').then(() => true),
  }),
  refresh_modules: defineFunction({
    doc: 'Loads modules of your own again within this job, as every job does at its start, and refreshes the grains.',
    examples: ["salt '*' saltutil.refresh_modules"],
    args: z.object({ async: arg.flag.optional().describe('It always waits.') }),
    run(_args, context) {
      context.catalog.reload();
      return context.refresh().then(() => true);
    },
  }),
  clear_cache: defineFunction({
    doc: 'Removes the files that the minion has fetched from the master.',
    examples: ["salt '*' saltutil.clear_cache"],
    run(_args, { host, settings }) {
      for (const folder of ['saltern-files', 'files']) host.storage.remove(join(settings.cachedir, folder));
      return true;
    },
  }),
};
