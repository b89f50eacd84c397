import { type Applied, arg, argsInOrder, defineState, type Plan, refused, type Step, settled } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { compareText } from '@saltern/values';
import { installArgs, packageArgs, reviewOptions, upgradeArgs } from './arguments.ts';
import { assumedIn } from './assumed.ts';
import { packagesOf } from './choose.ts';
import { foresee, foreseeInstall, withForeseen } from './foresight.ts';
import { refreshLists } from './refresh.ts';
import { packageReversal } from './reversal.ts';
import {
  asRecord,
  type InstallRequest,
  installPackages,
  newerVersions,
  type Transaction,
  upgradeCommand,
  upgradePackages,
  versionText,
} from './transactions.ts';
import { namesOf, type Wanted, wantedPackages } from './wanted.ts';

type LatestStep = Step & { readonly targets: Wanted[]; readonly request: InstallRequest };

/** Past this many, Salt counts the packages that are current instead of naming them. */
const MOST_NAMED = 10;

function allCurrent(names: readonly string[]): string {
  if (names.length > MOST_NAMED) return `All ${names.length} packages are up-to-date.`;
  return names.length > 1
    ? `All packages are up-to-date (${names.join(', ')}).`
    : `Package ${names[0]} is already up-to-date`;
}

function alsoCurrent(separator: string, labels: readonly string[], verb: string): string {
  if (labels.length > MOST_NAMED) return `${separator}${labels.length} packages ${verb} already up-to-date`;
  return labels.length > 0 ? `${separator}The following packages ${verb} already up-to-date: ${labels.join(', ')}` : '';
}

function outcomeOf({ changes, fault }: Transaction, names: readonly string[], noun: string): Applied {
  const left = names.filter((name) => !changes.has(name)).join(', ');
  const comment = fault ?? (left ? `The following ${noun} failed to update: ${left}` : undefined);
  return { changes: asRecord(changes), comment, failed: comment !== undefined };
}

const latest = defineState({
  doc: `Ensures that packages are installed at the newest versions that the repositories offer.

It refreshes the package lists under \`test=True\` too, since they are only a cache. On dnf the newest version is the one that dnf would install, by the \`priority\` of its repositories.`,
  examples: ['openssl:\n  pkg.latest:\n    - refresh: True'],
  args: argsInOrder('name refresh fromrepo skip_verify pkgs watch_flags', {
    name: packageArgs.name,
    pkgs: packageArgs.pkgs,
    ...installArgs,
    watch_flags: arg.ignored(true, false),
    version: arg.unsupported('use pkg.installed', 'latest', ''),
    sources: arg.unsupported('use pkg.installed'),
  }),
  async inspect(args, context) {
    const manager = await packagesOf(context);
    const wanted = await wantedPackages(manager, args);
    const newer = wanted.length > 0 ? await newerVersions(context, namesOf(wanted), args) : new Map<string, string>();
    const { installed } = await manager.inventory(namesOf(wanted));
    const targets = Array.from(newer, ([name, spec]) => ({ name, spec }));
    const due = targets.filter(({ name }) => !args.only_upgrade || installed.has(name));
    const foreseen = await foreseeInstall(context, due, { ...args, ignore_epoch: false });
    return { wanted, newer, installed, targets, foreseen, mayCome: assumedIn(context.host)?.hasNewRepos };
  },
  plan(args, { wanted, newer, installed, targets, foreseen, mayCome }): Plan<LatestStep> {
    const pinned = wanted.find(({ spec }) => spec !== undefined && spec !== 'latest');
    if (pinned) return refused(`pkg.latest takes no version, but ${pinned.name} has one: use pkg.installed`);
    const names = namesOf(wanted).sort(compareText);
    if (names.length === 0) return settled('No packages to install provided');
    const unknown = names.filter((name) => !newer.has(name) && !installed.has(name));
    const unmet = unknown.map((name) => `No information found for '${name}'.`).join(' ');
    const would = `The following packages would be installed/upgraded: ${names.join(', ')}`;
    if (unmet) return mayCome ? { steps: [], would, did: unmet, unmet } : refused(unmet);
    if (targets.length === 0) return settled(allCurrent(names));
    const listed = names.filter((name) => newer.has(name)).join(', ');
    const current = names.filter((name) => !newer.has(name));
    const versioned = current.map((name) => `${name} (${versionText(installed, name)})`);
    return withForeseen<LatestStep>(foreseen, {
      steps: [{ targets, request: { ...args, refresh: false, ignore_epoch: false } }],
      would: `The following packages would be installed/upgraded: ${listed}${alsoCurrent('\n', versioned, 'are')}`,
      did: `The following packages were successfully installed/upgraded: ${listed}${alsoCurrent(' ', current, 'were')}`,
    });
  },
  reversal: packageReversal,
  apply: async ({ targets, request }, context) =>
    outcomeOf(await installPackages(context, targets, request), namesOf(targets), 'packages'),
});

const uptodate = defineState({
  doc: `Ensures that every installed package is at its newest version.

On dnf it takes \`exclude\` and dnf's own filters. apt and zypper cannot filter in that way, so there the filters are refused.`,
  examples: [
    'upgrade everything:\n  pkg.uptodate:\n    - refresh: True',
    'security fixes on dnf:\n  pkg.uptodate:\n    - security: True',
  ],
  keywords: 'options',
  args: argsInOrder('name refresh pkgs', {
    name: arg.text.describe('Any name for the state.'),
    ...upgradeArgs,
    refresh: arg.flag.default(false).describe('Refresh the package lists first.'),
  }),
  async inspect(args, context) {
    const manager = await packagesOf(context);
    const warnings = reviewOptions(manager.kind, args.options);
    const patterns = args.pkgs && namesOf(await wantedPackages(manager, { ...args, name: undefined }));
    await refreshLists(context, args);
    const dist_upgrade = args.dist_upgrade || (patterns !== undefined && manager.kind === 'apt');
    const upgrades = await manager.upgrades({ ...args, dist_upgrade });
    const due = [...upgrades].filter(([name]) => patterns?.some((pattern) => matchesGlob(pattern, name)) ?? true);
    const { installed } = await manager.inventory();
    // No names stand for all.
    const names = args.pkgs ? due.map(([name]) => name).filter((name) => installed.has(name)) : [];
    const isDue = (args.pkgs ? names : due).length > 0;
    const foreseen = isDue ? await foresee(context, upgradeCommand(names, args), new Map(due)) : undefined;
    return { due, names, isDue, warnings, installed, foreseen };
  },
  plan(args, { due, names, isDue, warnings, installed, foreseen }) {
    if (!isDue) return { ...settled('System is already up-to-date'), warnings };
    const preview = Object.fromEntries(
      due.map(([name, version]) => [name, { old: versionText(installed, name), new: version }]),
    );
    return withForeseen(foreseen, {
      steps: [{ names, options: args, preview }],
      would: 'System update will be performed',
      did: 'Upgrade ran successfully',
      warnings,
    });
  },
  reversal: packageReversal,
  async apply({ names, options }, context) {
    const expected = options.downloadonly || options.download_only ? [] : names;
    return outcomeOf(await upgradePackages(context, names, options), expected, 'package(s)');
  },
});

export const states = { latest, uptodate };
