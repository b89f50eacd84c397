import {
  type Applied,
  arg,
  argsInOrder,
  type Context,
  complaintOf,
  defineState,
  type Plan,
  type ReadContext,
  type Step,
  settled,
} from '@saltern/kit';
import { textWithoutLogins } from '@saltern/text';
import type * as z from 'zod';
import { installedArgs, type Place, placeArgs, uninstallArgs } from './arguments.ts';
import { canonicalName, parseRequirement } from './requirement.ts';
import { packagesReversal } from './reversal.ts';
import {
  type Distributions,
  findPip,
  isInstalled,
  listInstalled,
  listUpgrades,
  noPip,
  runPip,
  upgradeAll,
  wouldInstall,
} from './tool.ts';

type Arguments = z.output<typeof installedArgs>;
type InstallStep = Step & Readonly<{ args: Arguments; before: Distributions; notes: readonly string[] }>;

/** `undefined` when there is no pip, which an earlier state may bring. */
const inspect = async (place: Place, context: ReadContext): Promise<Distributions | undefined> =>
  findPip(context, place) && listInstalled(context, place);

const listed = ({ pkgs, requirements, editable, name }: Arguments): string[] =>
  pkgs ?? (requirements || editable ? [] : [name]);

const alreadyThere = (upgrade?: boolean): string =>
  `All specified packages are already installed${upgrade ? ' and up-to-date' : ''}`;

function planInstall(args: Arguments, installed: Distributions | undefined): Plan<InstallStep> {
  const { requirements = [], editable = [] } = args;
  const before = installed ?? new Map();
  const all = listed(args);
  if (all.length + requirements.length + editable.length === 0) return settled('No packages to install provided');
  const asksPip = args.upgrade || args.force_reinstall || args.ignore_installed;
  const pkgs = asksPip ? all : all.filter((one) => !isInstalled(one, before));
  const notes = all.filter((one) => !pkgs.includes(one)).map((one) => `Python package ${one} was already installed`);
  if (pkgs.length + requirements.length + editable.length === 0) return settled([...notes, alreadyThere()].join('\n'));
  const pending = args.pkgs
    ? ['Python package(s) set to be installed:', ...pkgs]
    : [`Python package ${pkgs[0]} is set to be installed`];
  const would = [
    ...requirements.map((file) => `Requirements file '${file}' will be processed.`),
    ...editable.map(
      (url) => `Package will be installed in editable mode (i.e. setuptools "develop mode") from ${url}.`,
    ),
    ...(pkgs.length > 0 ? pending : []),
  ];
  const steps = [{ args: { ...args, pkgs }, before, notes }];
  return { steps, would: would.join('\n'), did: '', unmet: installed ? undefined : noPip(args) };
}

async function install({ args, before, notes }: InstallStep, context: Context): Promise<Applied> {
  const { pkgs = [], requirements = [], editable = [] } = args;
  const result = await runPip(context, args, ['install']);
  if (result.status !== 0) {
    const items = [...pkgs, ...requirements, ...editable].join(', ');
    const comment = textWithoutLogins(`Failed to install packages: ${items}. Error: ${complaintOf(result)}`);
    return { failed: true, comment };
  }
  const asked = pkgs.map((one) => parseRequirement(one).name);
  const isForced = args.force_reinstall || args.ignore_installed;
  const after = [...(await listInstalled(context, args))];
  const fresh = after.filter(
    ([key, { version }]) => before.get(key)?.version !== version || (isForced && asked.includes(key)),
  );
  if (requirements.length + editable.length > 0) {
    const comment = [
      ...requirements.map((file) => `Successfully processed requirements file ${file}.`),
      ...editable.map((url) => `Package successfully installed from VCS checkout ${url}.`),
    ];
    const kind = requirements.length > 0 ? 'requirements' : 'editable';
    return { comment: comment.join(' '), changes: fresh.length > 0 ? { [kind]: true } : {} };
  }
  if (fresh.length === 0) return { comment: [...notes, alreadyThere(args.upgrade)].join('\n') };
  // Dependencies are named only when none of the packages that were asked for is among the changes.
  const own = fresh.filter(([key]) => asked.includes(key));
  const spelling = (key: string): string | undefined =>
    pkgs
      .map((one) => /^[\w.-]*/.exec(one)?.[0] ?? '')
      .find((name) => canonicalName(name) === key)
      ?.replaceAll('_', '-');
  const labels = (own.length > 0 ? own : fresh).map(([key, one]) => `${spelling(key) ?? one.name}==${one.version}`);
  const changes = Object.fromEntries(labels.map((label) => [label, 'Installed']));
  return { comment: [...notes, 'All packages were successfully installed'].join('\n'), changes };
}

/** For `upgrade` and for requirements files, only pip can say whether there is anything to do. */
async function rehearse({ args }: InstallStep, context: Context): Promise<Applied | undefined> {
  if ((!args.upgrade && !args.requirements) || (await wouldInstall(context, args))) return undefined;
  return { comment: alreadyThere(args.upgrade) };
}

export const states = {
  installed: defineState({
    doc: `Ensures that Python packages are installed.

pip is called only for what is missing, or with \`upgrade\`, \`force_reinstall\`, \`editable\` or \`requirements\`. Changes are reported only when the installed versions have changed.

A preview with \`upgrade\` or \`requirements\` runs \`pip install --dry-run\`, which may download and build into pip's cache. That is left out when a requirements file names an editable project or another such file.

A login in the address of an index, a proxy or a package is on no command line. An \`extra_index_url\` with a login replaces those of pip's config file. pip uses the minion's \`proxy_host\`, unless \`proxy\` is another address or False.

Unless \`user\` names somebody else, a link that another user planted in \`cwd\`, \`bin_env\`, \`target\`, \`log\`, \`source\` or \`cache_dir\` fails the state.`,
    examples: [
      'django >= 4:\n  pip.installed:\n    - bin_env: /srv/shop/venv',
      `shop requirements:
  pip.installed:
    - requirements: /srv/shop/requirements.txt
    - bin_env: /srv/shop/venv
    - user: shop`,
    ],
    reversal: packagesReversal((args: Arguments) => args),
    args: installedArgs,
    inspect,
    plan: planInstall,
    rehearse,
    apply: install,
  }),
  removed: defineState({
    doc: 'Ensures that a Python package is not installed.',
    examples: ['nose:\n  pip.removed:\n    - bin_env: /srv/shop/venv'],
    undoable: 'no',
    args: argsInOrder('name requirements bin_env log proxy timeout user cwd use_vt', {
      name: arg.text.describe('The name of the package.'),
      ...uninstallArgs,
      pkgs: arg.unsupported('give the packages as `names`'),
    }),
    inspect,
    plan(args, installed) {
      if (!installed || !isInstalled(args.name, installed)) return settled('Package is not installed.');
      const steps = [{ args, changes: { [args.name]: 'Removed' }, preview: {} }];
      return { steps, would: `Package ${args.name} is set to be removed`, did: 'Package was successfully removed.' };
    },
    async apply({ args }, context) {
      const result = await runPip(context, { ...args, pkgs: [args.name] }, ['uninstall', '--yes']);
      // pip ends with 0 when it leaves alone a package that lies outside its environment.
      const stayed = result.status !== 0 || isInstalled(args.name, await listInstalled(context, args));
      return stayed ? { failed: true, comment: `Could not remove package: ${complaintOf(result)}` } : {};
    },
  }),
  uptodate: defineState({
    doc: 'Ensures that all Python packages are at their latest versions.',
    examples: ['latest:\n  pip.uptodate:\n    - bin_env: /srv/shop/venv'],
    reversal: packagesReversal((place: Place) => place),
    args: argsInOrder('name bin_env user cwd use_vt', {
      name: arg.text.describe('Any name.'),
      ...placeArgs,
      use_vt: uninstallArgs.use_vt,
    }),
    inspect: async (args, context) => findPip(context, args) && listUpgrades(context, args),
    plan(place, upgrades): Plan<Step & { place: Place }> {
      if (upgrades?.size === 0) return settled('System is already up-to-date.');
      const unmet = upgrades ? undefined : noPip(place);
      return { steps: [{ place }], would: 'System update will be performed', did: 'Upgrade successful.', unmet };
    },
    async apply({ place }, context) {
      const { changes, result, comment } = await upgradeAll(context, place);
      return result ? { changes } : { changes, comment, failed: true };
    },
  }),
};
