import { arg, defineFunction, type ReadContext } from '@saltern/kit';
import * as z from 'zod';
import { requireManager } from '../choose.ts';
import { refreshLists } from '../refresh.ts';
import { elementsOf } from './output.ts';
import { askZypper, readLocks } from './zypper.ts';

const refresh = arg.flag.default(false).describe('Refresh the package lists first.');

async function elements(context: ReadContext, isRefreshed: boolean, element: string, words: string[]) {
  await requireManager(context, 'zypper');
  await refreshLists(context, { refresh: isRefreshed });
  return elementsOf(await askZypper(context, ...words), element);
}

const patterns = (doc: string, flags: string[]) =>
  defineFunction({
    doc,
    args: z.object({ refresh }),
    async run(args, context) {
      const found = await elements(context, args.refresh, 'solvable', ['search', '--type=pattern', ...flags]);
      return Object.fromEntries(
        found.map(({ name, status, summary }) => [name, { installed: status === 'installed', summary }]),
      );
    },
  });

export const functions = {
  list_locks: defineFunction({
    doc: 'zypper: returns each lock with its `type` and `match_type`.',
    run: (_args, context) => requireManager(context, 'zypper').then(() => Object.fromEntries(readLocks(context))),
  }),
  list_patterns: patterns('zypper: returns the patterns, and whether each is installed.', []),
  list_installed_patterns: patterns('zypper: returns the patterns that are installed.', ['--installed-only']),
  list_products: defineFunction({
    doc: 'zypper: returns the installed products.',
    args: z.object({ all: arg.flag.default(false).describe('Those that are on offer too.'), refresh }),
    async run(args, context) {
      const words = args.all ? ['products'] : ['--disable-repositories', 'products', '--installed-only'];
      return (await elements(context, args.refresh, 'product', words)).map(({ isbase, installed, ...rest }) => ({
        ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== '')),
        ...{ isbase: isbase === 'true', installed: installed === 'true' },
      }));
    },
  }),
};
