import {
  type Applied,
  arg,
  argsInOrder,
  type Context,
  defineState,
  type Plan,
  refused,
  type Step,
  settled,
} from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { compareText } from '@saltern/values';
import { installArgs, packageArgs, reviewOptions, upgradeArgs } from './arguments.ts';
import type { InstallOptions } from './manager.ts';
import { packagesOf } from './session.ts';
import {
  asRecord,
  type InstallRequest,
  installPackages,
  newerVersions,
  upgradePackages,
  versionText,
} from './transactions.ts';
import { namesOf, wantedPackages } from './wanted.ts';

/** Past this many, Salt counts the packages that are current instead of naming them. */
const MOST_NAMED = 10;

interface LatestStep extends Step {
  readonly targets: ReadonlyMap<string, string>;
  readonly request: InstallRequest;
}

function allCurrent(names: readonly string[]): string {
  if (names.length > MOST_NAMED) return `All ${names.length} packages are up-to-date.`;
  return names.length > 1
    ? `All packages are up-to-date (${names.join(', ')}).`
    : `Package ${names[0]} is already up-to-date`;
}

function alsoCurrent(labels: readonly string[], verb: string): string[] {
  if (labels.length > MOST_NAMED) return [`${labels.length} packages ${verb} already up-to-date`];
  return labels.length > 0 ? [`The following packages ${verb} already up-to-date: ${labels.join(', ')}`] : [];
}

async function installLatest({ targets, request }: LatestStep, context: Context): Promise<Applied> {
  const wanted = Array.from(targets, ([name, spec]) => ({ name, spec }));
  const { changes, fault } = await installPackages(context, wanted, {
    ...request,
    refresh: false,
    ignore_epoch: false,
  });
  const failed = [...targets.keys()].filter((name) => !changes.has(name));
  const comment =
    fault ?? (failed.length > 0 ? `The following packages failed to update: ${failed.join(', ')}` : undefined);
  return { changes: asRecord(changes), comment, failed: comment !== undefined };
}

export const latest = defineState({
  doc: 'Ensures that packages are installed at the newest versions that the repositories offer.',
  args: argsInOrder('name refresh fromrepo skip_verify pkgs watch_flags', {
    name: packageArgs.name,
    pkgs: packageArgs.pkgs,
    ...installArgs,
    watch_flags: arg.ignored(true, false),
    version: arg.unsupported('use pkg.installed', 'latest', ''),
    sources: arg.unsupported('use pkg.installed'),
  }),
  async inspect(args, context) {
    const session = await packagesOf(context);
    const wanted = await wantedPackages(session.manager, args);
    const newer = wanted.length > 0 ? await newerVersions(context, namesOf(wanted), args) : new Map<string, string>();
    return { wanted, newer, installed: (await session.inventory()).installed };
  },
  plan(args, { wanted, newer, installed }) {
    const pinned = wanted.find(({ spec }) => spec !== undefined && spec !== 'latest');
    if (pinned) return refused(`pkg.latest takes no version, but ${pinned.name} has one: use pkg.installed`);
    const names = namesOf(wanted)
      .filter((name) => !args.only_upgrade || installed.has(name))
      .sort(compareText);
    if (names.length === 0) return settled('No packages to install provided');
    const unknown = names.filter((name) => !newer.has(name) && !installed.has(name));
    if (unknown.length > 0) return refused(unknown.map((name) => `No information found for '${name}'.`).join(' '));
    const targets = new Map([...newer].filter(([name]) => names.includes(name)));
    if (targets.size === 0) return settled(allCurrent(names));
    const listed = names.filter((name) => targets.has(name)).join(', ');
    const current = names.filter((name) => !targets.has(name));
    const versioned = current.map((name) => `${name} (${versionText(installed, name)})`);
    return {
      steps: [{ targets, request: args }],
      would: [`The following packages would be installed/upgraded: ${listed}`, ...alsoCurrent(versioned, 'are')].join(
        '\n',
      ),
      did: [
        `The following packages were successfully installed/upgraded: ${listed}`,
        ...alsoCurrent(current, 'were'),
      ].join(' '),
    };
  },
  apply: installLatest,
});

interface UpgradeStep extends Step {
  /** None stands for all. */
  readonly names: readonly string[];
  readonly options: InstallOptions;
}

export const uptodate = defineState({
  doc: 'Ensures that every installed package is at its newest version.',
  keywords: 'options',
  args: argsInOrder('name refresh pkgs', {
    name: arg.text.describe('Any name for the state.'),
    ...upgradeArgs,
    refresh: arg.flag.default(false).describe('Refresh the package lists first.'),
  }),
  async inspect(args, context) {
    const session = await packagesOf(context);
    const warnings = reviewOptions(session.manager.kind, args.options);
    const patterns = args.pkgs && namesOf(await wantedPackages(session.manager, { ...args, name: undefined }));
    await session.refresh(args);
    const upgrades = await session.manager.upgrades({
      ...args,
      dist_upgrade: args.dist_upgrade || patterns !== undefined,
    });
    const due = [...upgrades].filter(([name]) => patterns?.some((pattern) => matchesGlob(pattern, name)) ?? true);
    return { due, warnings, installed: (await session.inventory()).installed };
  },
  plan(args, { due, warnings, installed }): Plan<UpgradeStep> {
    const names = args.pkgs ? due.map(([name]) => name).filter((name) => installed.has(name)) : [];
    if ((args.pkgs ? names : due).length === 0) return { ...settled('System is already up-to-date'), warnings };
    const preview = Object.fromEntries(
      due.map(([name, version]) => [name, { old: versionText(installed, name), new: version }]),
    );
    return {
      steps: [{ names, options: args, preview }],
      would: 'System update will be performed',
      did: 'Upgrade ran successfully',
      warnings,
    };
  },
  async apply({ names, options }, context) {
    const { changes, fault } = await upgradePackages(context, names, options);
    const left = options.downloadonly || options.download_only ? [] : names.filter((name) => !changes.has(name));
    const comment =
      fault ?? (left.length > 0 ? `The following package(s) failed to update: ${left.join(', ')}` : undefined);
    return { changes: asRecord(changes), comment, failed: comment !== undefined };
  },
});
