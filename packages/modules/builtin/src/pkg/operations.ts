import { arg, argsInOrder, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { type Loose, toValue, UserError } from '@saltern/values';
import * as z from 'zod';
import {
  cacheValidTime,
  commaList,
  downloadonly,
  envArg,
  installArgs,
  normalizeArg,
  packageArgs,
  repoArgs,
  reviewOptions,
  saltenvArg,
  sourcesArg,
  splitArch,
  upgradeArgs,
} from './arguments.ts';
import { packagesOf } from './choose.ts';
import { applyHolds, reviewHolds } from './holds.ts';
import { refreshLists } from './refresh.ts';
import { removable } from './removed.ts';
import {
  asRecord,
  installPackages,
  removePackages,
  type Transaction,
  upgradePackages,
  withReinstalled,
} from './transactions.ts';
import { namesOf, wantedPackages } from './wanted.ts';

const name = arg.text.optional().describe('A package, or several joined by commas.');

/** On the command line, `name` may be `a,b,c`. */
function spread<A extends { name?: string; pkgs?: unknown; sources?: unknown }>(args: A): A {
  return args.name?.includes(',') && !args.pkgs && !args.sources ? { ...args, pkgs: args.name.split(',') } : args;
}

function succeeded<T extends Transaction>(transaction: T): T {
  if (transaction.fault === undefined) return transaction;
  const changed = [...transaction.changes.keys()].join(', ');
  throw new UserError(changed ? `${transaction.fault}\nchanged: ${changed}` : transaction.fault);
}

const removalFunction = (doc: string, purge: boolean): FunctionDefinition =>
  defineFunction({
    doc,
    examples: [`salt '*' pkg.${purge ? 'purge' : 'remove'} telnetd,rsh-server`],
    args: argsInOrder('name pkgs version', { ...packageArgs, name, env: envArg, split_arch: splitArch }),
    async run(args, context) {
      const manager = await packagesOf(context);
      const targets = await removable(context, await wantedPackages(manager, spread(args)), { ...args, purge });
      return succeeded(await removePackages(context, targets, { purge, env: args.env })).reported;
    },
  });

const holdFunction = (doc: string, held: boolean): FunctionDefinition =>
  defineFunction({
    doc,
    args: z.object({ name, pkgs: packageArgs.pkgs, sources: sourcesArg, normalize: normalizeArg }),
    async run(args, context) {
      const manager = await packagesOf(context);
      const names = namesOf(await wantedPackages(manager, spread(args)));
      if (names.length === 0) throw new UserError('One of name, pkgs, or sources must be specified.');
      const [{ installed }, holds] = [await manager.inventory(), await manager.readHolds()];
      const reports = (await reviewHolds(context, names, held)).map((report) =>
        installed.has(report.name) || holds.has(report.name)
          ? report
          : { ...report, changes: {}, result: false, comment: `Package ${report.name} does not have a state.` },
      );
      await applyHolds(context, reports, held);
      return new Map(reports.map((report) => [report.name, toValue(report)]));
    },
  });

export const functions = {
  install: defineFunction({
    doc: `Installs or upgrades packages, and returns the old and new version of each that changed.

Positional arguments have the order of Salt's apt module on every system.

If a file in \`_modules/\` replaces \`install\`, \`remove\`, \`purge\`, \`upgrade\`, \`list_pkgs\`, \`latest_version\`, \`list_upgrades\`, \`refresh_db\`, \`hold\`, \`unhold\`, \`list_holds\` or \`normalize_name\`, the \`pkg\` states call it with Salt's arguments. The first three also get the arguments that the state does not know. While that file fails to load, the states fail. A preview cannot tell what else such a function would change, and an undo needs an \`undo\` command.`,
    examples: ["salt 'web*' pkg.install nginx refresh=True"],
    args: argsInOrder('name refresh fromrepo skip_verify debconf pkgs sources reinstall downloadonly ignore_epoch', {
      ...packageArgs,
      name,
      ...installArgs,
      refresh: arg.flag.default(false).describe('Refresh the package lists first.'),
      sources: sourcesArg,
      saltenv: saltenvArg,
      reinstall: arg.flag.default(false).describe('Install again what is installed already.'),
      downloadonly,
    }),
    async run(args, context) {
      const manager = await packagesOf(context);
      const wanted = await wantedPackages(manager, spread(args));
      const { changes } = succeeded(await installPackages(context.derive({ saltenv: args.saltenv }), wanted, args));
      const again = args.reinstall && !args.downloadonly ? namesOf(wanted) : [];
      return asRecord(await withReinstalled(context, changes, again));
    },
  }),
  remove: removalFunction('Removes packages, and returns the old version of each that changed.', false),
  purge: removalFunction('Removes packages with their configuration files, and returns what changed.', true),
  upgrade: defineFunction({
    doc: `Upgrades all packages, or those named, and returns the old and new version of each that changed.

The first positional argument is \`refresh\` on every system, so name a package as \`name=nginx\`.`,
    examples: ["salt '*' pkg.upgrade dist_upgrade=True"],
    args: argsInOrder('refresh dist_upgrade name', {
      ...upgradeArgs,
      name,
      refresh: arg.flag.default(true).describe('Refresh the package lists first.'),
    }),
    keywords: 'options',
    async run(args, context) {
      const manager = await packagesOf(context);
      for (const warning of reviewOptions(manager.kind, args.options)) context.log.warn(warning);
      const wanted = await wantedPackages(manager, spread(args));
      if (wanted.some(({ spec }) => spec)) throw new UserError('pkg.upgrade takes no version: use pkg.install');
      if (args.pkgs?.length === 0) return {};
      await refreshLists(context, args);
      return asRecord(succeeded(await upgradePackages(context, namesOf(wanted), args)).changes);
    },
  }),
  autoremove: defineFunction({
    doc: 'Removes the packages that were installed as dependencies and are no longer needed.',
    examples: ["salt '*' pkg.autoremove list_only=True"],
    args: z.object({
      list_only: arg.flag.default(false).describe('Only return their names.'),
      purge: arg.flag.default(false).describe('Remove their configuration files too.'),
    }),
    async run({ list_only, purge }, context): Promise<Loose> {
      const names = (await (await packagesOf(context)).unneeded()).sort();
      if (list_only) return names;
      const packages = names.map((one) => ({ name: one }));
      return asRecord(succeeded(await removePackages(context, packages, { purge })).changes);
    },
  }),
  refresh_db: defineFunction({
    doc: 'Refreshes the package lists. On apt, returns for each index True (fetched), None (current) or False.',
    examples: ["salt '*' pkg.refresh_db"],
    args: z.object({
      cache_valid_time: cacheValidTime,
      failhard: arg.flag.default(false).describe('apt: an index that cannot be fetched is an error.'),
      ...repoArgs,
      force: arg.flag.optional().describe('zypper: fetch the lists even if they seem current.'),
      gpgautoimport: arg.flag.optional().describe('zypper: trust the keys that the repositories come with.'),
      repos: commaList.describe('zypper: only these repositories.'),
      check_update: arg.ignored(true, false),
    }),
    async run(args, context) {
      const manager = await packagesOf(context);
      const indexes = await refreshLists(context, { ...args, refresh: true });
      return manager.kind === 'dnf' ? true : indexes;
    },
  }),
  hold: {
    ...holdFunction('Holds installed packages at their versions, and reports on each.', true),
    examples: ["salt '*' pkg.hold nginx"],
  },
  unhold: {
    ...holdFunction('Releases held packages, and reports on each.', false),
    examples: ["salt '*' pkg.unhold nginx"],
  },
};
