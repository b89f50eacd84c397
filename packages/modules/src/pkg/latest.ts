import { compareText } from '@saltern/data';
import { type Applied, arg, type Context, defineState, refused, type Step, settled } from '@saltern/engine';
import * as z from 'zod';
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
import { installArgs, namesOf, packageArgs, wantedPackages } from './wanted.ts';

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
  args: z.object({ name: packageArgs.name, pkgs: packageArgs.pkgs, ...installArgs }),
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

const { only_upgrade, update_holds, install_recommends, ...sharedArgs } = installArgs;

export const upgradeArgs = {
  ...sharedArgs,
  dist_upgrade: arg.flag.default(false).describe('apt: also upgrade what needs packages to be added or removed.'),
  pkgs: arg.list(arg.text).default([]).describe('Upgrade only these packages.'),
};

export const uptodate = defineState({
  doc: 'Ensures that every installed package is at its newest version.',
  args: z.object({
    name: arg.text.describe('Any name for the state.'),
    ...upgradeArgs,
    refresh: arg.flag.default(false).describe('Refresh the package lists first.'),
  }),
  async inspect(args, context) {
    const session = await packagesOf(context);
    await session.refresh(args);
    const upgrades = await session.manager.upgrades({
      ...args,
      dist_upgrade: args.dist_upgrade || args.pkgs.length > 0,
    });
    return { upgrades, installed: (await session.inventory()).installed };
  },
  plan(args, { upgrades, installed }) {
    const due = [...upgrades].filter(([name]) => args.pkgs.length === 0 || args.pkgs.includes(name));
    if (due.length === 0) return settled('System is already up-to-date');
    const preview = Object.fromEntries(
      due.map(([name, version]) => [name, { old: versionText(installed, name), new: version }]),
    );
    const names = args.pkgs.filter((name) => upgrades.has(name));
    return {
      steps: [{ names, options: args, preview }],
      would: 'System update will be performed',
      did: 'Upgrade ran successfully',
    };
  },
  async apply(step: Step & { names: string[]; options: InstallOptions }, context) {
    const { changes, fault } = await upgradePackages(context, step.names, step.options);
    return { changes: asRecord(changes), comment: fault, failed: fault !== undefined };
  },
});
