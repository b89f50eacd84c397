import { type Loose, toValue, UserError } from '@saltern/data';
import { arg, defineFunction, type FunctionDefinition } from '@saltern/engine';
import * as z from 'zod';
import { applyHolds, reviewHolds } from './holds.ts';
import { upgradeArgs } from './latest.ts';
import { removable } from './removed.ts';
import { packagesOf } from './session.ts';
import {
  asRecord,
  installPackages,
  removalChanges,
  removePackages,
  type Transaction,
  upgradePackages,
  versionText,
} from './transactions.ts';
import { installArgs, namesOf, packageArgs, repoArgs, sourcesArg, wantedPackages } from './wanted.ts';

const name = arg.text.optional().describe('A package, or several joined by commas.');
const downloadonly = arg.flag.default(false).describe('Download the packages, and install nothing.');

/** On the command line, `name` may be `a,b,c`. */
function spread<A extends { name?: string; pkgs?: unknown; sources?: unknown }>(args: A): A {
  return args.name?.includes(',') && !args.pkgs && !args.sources ? { ...args, pkgs: args.name.split(',') } : args;
}

function succeeded(transaction: Transaction): Transaction {
  if (transaction.fault === undefined) return transaction;
  const changed = [...transaction.changes.keys()].join(', ');
  throw new UserError(changed ? `${transaction.fault}\nchanged: ${changed}` : transaction.fault);
}

const removalFunction = (doc: string, purge: boolean): FunctionDefinition =>
  defineFunction({
    doc,
    args: z.object({ name, pkgs: packageArgs.pkgs, version: packageArgs.version }),
    async run(args, context) {
      const { manager } = await packagesOf(context);
      const targets = await removable(context, await wantedPackages(manager, spread(args)), { purge });
      return removalChanges(manager, succeeded(await removePackages(context, targets, purge)), purge);
    },
  });

const holdFunction = (doc: string, held: boolean): FunctionDefinition =>
  defineFunction({
    doc,
    args: z.object({ name, pkgs: packageArgs.pkgs, sources: sourcesArg }),
    async run(args, context) {
      const session = await packagesOf(context);
      const names = namesOf(await wantedPackages(session.manager, spread(args)));
      if (names.length === 0) throw new UserError('One of name, pkgs, or sources must be specified.');
      const [{ installed }, holds] = [await session.inventory(), await session.manager.readHolds()];
      const reports = (await reviewHolds(context, names, held)).map((report) =>
        installed.has(report.name) || holds.has(report.name)
          ? report
          : { ...report, changes: {}, result: false, comment: `Package ${report.name} does not have a state.` },
      );
      await applyHolds(context, reports, held);
      return new Map(reports.map((report) => [report.name, toValue(report)]));
    },
  });

export const operationFunctions: Record<string, FunctionDefinition> = {
  install: defineFunction({
    doc: 'Installs or upgrades packages, and returns the old and new version of each that changed.',
    args: z.object({
      name,
      ...installArgs,
      refresh: arg.flag.default(false).describe('Refresh the package lists first.'),
      pkgs: packageArgs.pkgs,
      sources: sourcesArg,
      version: packageArgs.version,
      ignore_epoch: packageArgs.ignore_epoch,
      reinstall: arg.flag.default(false).describe('Install again what is installed already.'),
      downloadonly,
    }),
    async run(args, context) {
      const session = await packagesOf(context);
      const wanted = await wantedPackages(session.manager, spread(args));
      const { changes } = succeeded(await installPackages(context, wanted, args));
      const { installed } = await session.inventory();
      for (const one of args.reinstall ? namesOf(wanted) : []) {
        if (!changes.has(one)) changes.set(one, { old: versionText(installed, one), new: versionText(installed, one) });
      }
      return asRecord(changes);
    },
  }),
  remove: removalFunction('Removes packages, and returns the old version of each that changed.', false),
  purge: removalFunction('Removes packages with their configuration files, and returns what changed.', true),
  upgrade: defineFunction({
    doc: 'Upgrades all packages, or those named, and returns the old and new version of each that changed.',
    args: z.object({
      ...upgradeArgs,
      refresh: arg.flag.default(true).describe('Refresh the package lists first.'),
      downloadonly,
    }),
    async run(args, context) {
      await (await packagesOf(context)).refresh(args);
      return asRecord(succeeded(await upgradePackages(context, args.pkgs, args)).changes);
    },
  }),
  autoremove: defineFunction({
    doc: 'Removes the packages that were installed as dependencies and are no longer needed.',
    args: z.object({
      list_only: arg.flag.default(false).describe('Only return their names.'),
      purge: arg.flag.default(false).describe('Remove their configuration files too.'),
    }),
    async run({ list_only, purge }, context): Promise<Loose> {
      const names = (await (await packagesOf(context)).manager.unneeded()).sort();
      if (list_only) return names;
      return asRecord(
        succeeded(
          await removePackages(
            context,
            names.map((one) => ({ name: one })),
            purge,
          ),
        ).changes,
      );
    },
  }),
  refresh_db: defineFunction({
    doc: 'Refreshes the package lists. On apt, returns for each index True (fetched), None (current) or False.',
    args: z.object({ cache_valid_time: installArgs.cache_valid_time, ...repoArgs }),
    async run(args, context) {
      const session = await packagesOf(context);
      const indexes = await session.refresh({ ...args, refresh: true });
      return session.manager.kind === 'apt' ? indexes : true;
    },
  }),
  hold: holdFunction('Holds installed packages at their versions, and reports on each.', true),
  unhold: holdFunction('Releases held packages, and reports on each.', false),
};
