import {
  type Applied,
  arg,
  argsInOrder,
  type Context,
  complaintOf,
  defineState,
  firstMissing,
  type Items,
  isDirectory,
  isFile,
  linesOf,
  type Plan,
  queryOrFail,
  type ReadContext,
  type Reversal,
  removeEmptyUpTo,
  type Step,
} from '@saltern/kit';
import { textWithoutLogins } from '@saltern/text';
import type { Loose } from '@saltern/values';
import type * as z from 'zod';
import { type InstallRequest, installArgs } from '../pip/arguments.ts';
import { splitRequirements } from '../pip/requirement.ts';
import { packagesReversal } from '../pip/reversal.ts';
import { askPip, isInstalled, listInstalled, runPip, wouldInstall } from '../pip/tool.ts';
import { create, createArgs } from './create.ts';

const { pkgs, bin_env: _, ...pipArgs } = installArgs;

const managedArgs = argsInOrder(
  `name venv_bin requirements system_site_packages distribute use_wheel clear python extra_search_dir never_download prompt
  user cwd index_url extra_index_url pre_releases no_deps pip_download pip_download_cache pip_exists_action
  pip_ignore_installed proxy use_vt env_vars no_use_wheel pip_upgrade pip_pkgs pip_no_cache_dir pip_cache_dir
  process_dependency_links no_binary`,
  {
    name: arg.text.describe('The folder of the environment.'),
    ...pipArgs,
    ...createArgs,
    pip_pkgs: pkgs,
    pip_download: pipArgs.download,
    pip_download_cache: pipArgs.download_cache,
    pip_exists_action: pipArgs.exists_action,
    pip_ignore_installed: pipArgs.ignore_installed,
    pip_upgrade: pipArgs.upgrade,
    pip_no_cache_dir: pipArgs.no_cache_dir,
    pip_cache_dir: pipArgs.cache_dir,
  },
);

type Arguments = z.output<typeof managedArgs>;
type Seen = Readonly<{ exists: boolean; needsPip: boolean }>;
type Work = Step & Seen & { readonly args: Arguments };

const requestOf = (args: Arguments): InstallRequest => ({
  ...args,
  bin_env: args.name,
  pkgs: args.pip_pkgs?.flatMap(splitRequirements),
  requirements: args.requirements?.flatMap((text) => text.split(',')).filter(Boolean),
  upgrade: args.pip_upgrade,
  download_cache: args.pip_download_cache ?? args.download_cache,
  exists_action: args.pip_exists_action ?? args.exists_action,
  ignore_installed: args.pip_ignore_installed ?? args.ignore_installed,
  no_cache_dir: args.pip_no_cache_dir ?? args.no_cache_dir,
  cache_dir: args.pip_cache_dir ?? args.cache_dir,
});

async function inspect(args: Arguments, context: ReadContext): Promise<Seen> {
  const exists = isFile(context.host.files, `${args.name}/bin/python`);
  const request = requestOf(args);
  const { pkgs = [], requirements = [], editable = [] } = request;
  if (requirements.length + editable.length > 0) return { exists, needsPip: true };
  // Only pip knows what extras, such as `celery[redis]`, need.
  const asksPip = request.upgrade || request.ignore_installed || request.force_reinstall || pkgs.join().includes('[');
  if (pkgs.length === 0 || asksPip || !exists || args.clear) return { exists, needsPip: pkgs.length > 0 };
  const installed = await listInstalled(context, request);
  return { exists, needsPip: !pkgs.every((one) => isInstalled(one, installed)) };
}

const alreadyThere = (name: string): string => `Virtualenv ${name} is already created`;

function plan(args: Arguments, { exists, needsPip }: Seen): Plan<Work> {
  const { name, clear } = args;
  const steps = [{ args, exists, needsPip }];
  if (!exists) return { steps, would: `Virtualenv ${name} is set to be created`, did: 'Created new virtualenv' };
  if (clear) return { steps, would: `Virtualenv ${name} is set to be cleared`, did: 'Cleared existing virtualenv' };
  const would = needsPip ? `Packages are set to be installed in virtualenv ${name}` : alreadyThere(name);
  return { steps: needsPip ? steps : [], would, did: 'virtualenv exists' };
}

async function apply({ args, exists, needsPip }: Work, context: Context): Promise<Applied> {
  const request = requestOf(args);
  const frozen = async () => linesOf(textWithoutLogins(await askPip(context, request, ['freeze', '--all'])));
  const pythonVersion = async () =>
    (
      await queryOrFail(context.host.commands, [`${args.name}/bin/python`, '-V'], {
        user: args.user,
        mergeOutput: true,
      })
    ).trim();
  const changes: Record<string, Loose> = {};
  if (exists && args.clear) Object.assign(changes, { cleared_packages: await frozen(), old: await pythonVersion() });
  if (!exists || args.clear) {
    const made = await create(context, args.name, args);
    if (made.status !== 0) return { failed: true, comment: `Failed to create virtualenv: ${complaintOf(made)}` };
    changes.new = await pythonVersion();
  }
  if (!needsPip) return { changes };
  const before = await frozen();
  const result = await runPip(context, request, ['install']);
  const after = await frozen();
  const [added, gone] = [after.filter((one) => !before.includes(one)), before.filter((one) => !after.includes(one))];
  if (added.length + gone.length > 0) changes.packages = { new: added[0] ? added : '', old: gone[0] ? gone : '' };
  if (result.status === 0) return { changes };
  return { changes, failed: true, comment: textWithoutLogins(`Failed to install packages: ${complaintOf(result)}`) };
}

/** What `venv` and `virtualenv` make. */
const PARTS = ['bin', 'include', 'lib', 'lib64', 'share', 'pyvenv.cfg', '.gitignore', 'CACHEDIR.TAG'];

type Standing = Readonly<{ packages: Items; parts: string[]; missing?: string }>;

const packages = packagesReversal(requestOf);

/** A new environment goes, and one that was there gets its old packages. */
const reversal: Reversal<Arguments, Seen, Standing> = {
  readsAfter: true,
  read: async (args, context) => ({
    packages: await packages.read(args, context),
    parts: PARTS.filter((part) => context.host.files.linkStatus(`${args.name}/${part}`)),
    missing: isDirectory(context.host.files, args.name) ? undefined : firstMissing(context.host.files, args.name),
  }),
  obstacle: (args, seen) =>
    seen.exists ? (args.clear ? 'the old environment is gone' : packages.obstacle?.(args, seen)) : undefined,
  hasMoved: (left, now, before) => packages.hasMoved?.(left.packages, now.packages, before.packages) === true,
  async restore(args, { before, after, left, isForced }, context) {
    const { files } = context.host;
    const change = { before: before.packages, after: after?.packages, left: left?.packages, isForced };
    // After an undo has removed it, the journal has its files.
    if (before.parts.includes('pyvenv.cfg'))
      return isFile(files, `${args.name}/pyvenv.cfg`) ? packages.restore(args, change, context) : undefined;
    for (const part of PARTS.filter((one) => !before.parts.includes(one) && (after?.parts.includes(one) ?? true)))
      files.remove(`${args.name}/${part}`);
    if (before.missing) removeEmptyUpTo(files, args.name, before.missing);
  },
};

const managed = defineState({
  doc: `Ensures that a Python virtual environment exists, with its packages. It takes \`pip.installed\`'s options too.

It uses \`virtualenv\` if that is installed, and else Python's \`venv\`. \`python\` and \`system_site_packages\` count only when the environment is made. A preview asks pip whether the requirements would install anything.`,
  examples: ['/srv/shop/venv:\n  virtualenv.managed:\n    - requirements: salt://shop/requirements.txt'],
  reversal,
  args: managedArgs,
  inspect,
  plan,
  apply,
  async rehearse({ args, exists }, context) {
    const isDone = exists && !args.clear && !(await wouldInstall(context, requestOf(args)));
    return isDone ? { comment: alreadyThere(args.name) } : undefined;
  },
});

export const states = {
  managed,
  manage: {
    ...managed,
    doc: 'An older name for `virtualenv.managed`.',
    examples: ['/srv/shop/venv: virtualenv.manage'],
  },
};
