import { arg, argsInOrder, defineFunction, defineState, type ReadContext, type Step, settled } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { downloadonly, installArgs } from './arguments.ts';
import { packagesOf } from './choose.ts';
import { foresee, withForeseen } from './foresight.ts';
import type { Command, InstallOptions, Patch } from './manager.ts';
import { type RefreshRule, refreshLists } from './refresh.ts';
import { packageReversal } from './reversal.ts';
import { asRecord, transact, upgradeCommand } from './transactions.ts';

async function patchesOf(context: ReadContext, rule: RefreshRule): Promise<ReadonlyMap<string, Patch>> {
  const manager = await packagesOf(context);
  if (manager.patches === undefined)
    throw new UserError('Only the repositories of dnf and zypper have advisory patches');
  await refreshLists(context, rule);
  return manager.patches(rule);
}

function commandFor(kind: string, ids: string[], options: InstallOptions): Command {
  if (kind === 'dnf') return upgradeCommand([], { ...options, options: new Map([['advisory', ids]]) });
  return { verb: 'install', packages: ids.map((id) => ({ name: `patch:${id}` })), options };
}

const listing = (doc: string, isListed: (patch: Patch) => boolean) =>
  defineFunction({
    doc,
    args: z.object({ refresh: arg.flag.default(false).describe('Refresh the package lists first.') }),
    async run(args, context) {
      const listed = [...(await patchesOf(context, args))].filter(([, patch]) => isListed(patch));
      return Object.fromEntries(
        listed.map(([id, { status, summary }]) => [id, { installed: status === 'applied', summary }]),
      );
    },
  });

export const functions = {
  list_patches: listing('dnf, zypper: returns the advisory patches, and whether each is installed.', () => true),
  list_installed_patches: listing(
    'dnf, zypper: returns the patches that are installed.',
    ({ status }) => status === 'applied',
  ),
};

export const states = {
  patch_installed: defineState({
    doc: `dnf, zypper: ensures that the packages which advisory patches name are upgraded.

A patch counts as installed once no installed package needs it.`,
    examples: ['kernel fix:\n  pkg.patch_installed:\n    - advisory_ids: [SUSE-2024-1234]'],
    args: argsInOrder('name advisory_ids downloadonly', {
      ...installArgs,
      name: arg.text.describe('The id of a patch, unless `advisory_ids` is given.'),
      advisory_ids: arg.list(arg.text).optional().describe('The ids of several patches.'),
      downloadonly,
    }),
    async inspect(args, context) {
      const ids = args.advisory_ids ?? [args.name];
      const patches = ids.length > 0 ? await patchesOf(context, args) : new Map<string, Patch>();
      const needed = ids.filter((id) => patches.get(id)?.status === 'needed');
      const command = commandFor((await packagesOf(context)).kind, needed, args);
      const foreseen = await foresee(context, command, new Map(needed.map((id) => [`patch:${id}`, '1'])));
      return { ids, needed, command, foreseen, unknown: ids.find((id) => !patches.has(id)) };
    },
    plan({ downloadonly: isDownload }, { ids, needed, command, foreseen, unknown }) {
      if (ids.length === 0) return settled('No advisory ids provided');
      const done = isDownload ? 'downloaded' : 'installed';
      const unmet = unknown && `Advisory id "${unknown}" not found`;
      if (needed.length === 0 && !unmet)
        return settled(`Advisory patch is not needed or related packages are already ${done}`);
      const would = `The following advisory patches would be ${done}: ${(unmet ? ids : needed).join(', ')}`;
      return withForeseen<Step & { command: Command }>(foreseen, {
        steps: [{ command }],
        would,
        did: `Advisory patches were ${done}: ${needed.join(', ')}`,
        unmet,
      });
    },
    async apply({ command }, context) {
      const { changes, fault } = await transact(context, 'installing patches', (manager) =>
        manager.perform(context.host.commands, command),
      );
      return { changes: asRecord(changes), comment: fault, failed: fault !== undefined };
    },
    reversal: packageReversal,
  }),
};
