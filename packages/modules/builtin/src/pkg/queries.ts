import { arg, defineFunction, type FunctionDefinition, queryOrFail, type ReadContext } from '@saltern/kit';
import { compileRegex, isGlob, matchesGlob } from '@saltern/text';
import {
  compareText,
  type Loose,
  type LooseRecord,
  type Mapping,
  str,
  toValue,
  UserError,
  type Value,
} from '@saltern/values';
import * as z from 'zod';
import { cacheValidTime, commaList, installArgs, packageArgs, repoArgs } from './arguments.ts';
import { inventoryOf, packagesOf } from './choose.ts';
import { refreshLists } from './refresh.ts';
import { newerVersions, versionText } from './transactions.ts';
import { withoutEpoch } from './version-order.ts';

const names = arg.list(arg.text).describe('The names of packages.');
const name = arg.text.describe('The name of a package.');
const refresh = arg.flag.default(true).describe('Refresh the package lists first.');
const versions_as_list = arg.flag.default(false).describe('Give lists of versions, not versions joined by commas.');

/** Salt's states hand all their arguments to the functions that they ask. */
const handedOn = {
  root: packageArgs.root,
  others: arg.mapping.describe("A state's other arguments, which are passed over."),
};

function passOver({ log }: ReadContext, others: Mapping): void {
  const isOfStates = (key: string): boolean =>
    key in installArgs || /^(saltenv|allow_updates|reinstall|__.*)$/.test(key);
  const unknown = [...others.keys()].map(str).filter((key) => !isOfStates(key));
  if (unknown.length > 0) log.warn(`A query of packages has no use for ${unknown.join(', ')}, which was ignored.`);
}

const keyed = (entries: readonly (readonly [string, Loose])[]): Map<Value, Value> =>
  new Map(entries.map(([key, value]) => [key, toValue(value)]));

/** The answer alone for one name, and a mapping for several. */
function oneOrMany(entries: readonly (readonly [string, Loose])[]): Loose {
  return entries.length > 1 ? keyed(entries) : (entries[0]?.[1] ?? '');
}

const fileListing = (doc: string, arrange: (found: [string, string[]][]) => LooseRecord): FunctionDefinition =>
  defineFunction({
    doc,
    args: z.object({ names }),
    rest: 'names',
    async run({ names: asked }, context) {
      const [manager, { installed }] = [await packagesOf(context), await inventoryOf(context)];
      const found: [string, string[]][] = [];
      for (const one of asked.length > 0 ? asked : installed.keys())
        if (installed.has(one)) found.push([one, await manager.filesOf(one)]);
      const errors = asked.filter((one) => !installed.has(one)).map((one) => `package ${one} is not installed`);
      return { errors, ...arrange(found) };
    },
  });

const latest_version = defineFunction({
  doc: 'Returns the version that a package would be installed at or upgraded to, or empty text if it is current.',
  examples: ["salt '*' pkg.available_version openssl"],
  args: z.object({
    names,
    refresh,
    cache_valid_time: cacheValidTime,
    ...repoArgs,
    show_installed: arg.flag.default(false).describe('Give the installed version of a package that is current.'),
    ...handedOn,
  }),
  rest: 'names',
  keywords: 'others',
  async run(args, context) {
    passOver(context, args.others);
    const newer = args.names.length > 0 ? await newerVersions(context, args.names, args) : undefined;
    return oneOrMany(args.names.map((one) => [one, newer?.get(one) ?? '']));
  },
});

/** For each manager, the command that finds services with outdated code, and their names in its output. */
const RESTART_CHECKS: Readonly<Record<string, readonly [argv: string[], names: RegExp]>> = {
  apt: [['checkrestart', '--machine', '--package'], /^SERVICE:([^,\n]+)/gm],
  dnf: [['dnf', '--quiet', 'needs-restarting', '--services'], /^(\S+)\.service$/gm],
  zypper: [['zypper', '--non-interactive', 'ps', '-sss'], /^(\S+)$/gm],
};

export const functions = {
  services_need_restart: defineFunction({
    doc: 'Returns the services that still run code which an upgrade has replaced. On apt it needs debian-goodies.',
    examples: ["salt '*' pkg.services_need_restart"],
    async run(_args, context) {
      const [argv, pattern] = RESTART_CHECKS[(await packagesOf(context)).kind] as (typeof RESTART_CHECKS)[string];
      // dnf 5 ends with 1 when there are some.
      const output = await queryOrFail(context.host.commands, argv, {
        allow: context.host.commands.which('dnf5') ? [1] : [],
      });
      return [...new Set(Array.from(output.matchAll(pattern), ([, service]) => service as string))];
    },
  }),
  latest_version,
  available_version: latest_version,
  version: defineFunction({
    doc: 'Returns the installed version of a package, or empty text; a mapping for several names or a pattern.',
    examples: ["salt '*' pkg.version openssl"],
    args: z.object({ names, versions_as_list, ...handedOn }),
    rest: 'names',
    keywords: 'others',
    async run(args, context) {
      passOver(context, args.others);
      const { installed } = await (await packagesOf(context)).inventory(args.names);
      const matched = args.names.flatMap((one) =>
        isGlob(one) ? [...installed.keys()].filter((known) => matchesGlob(one, known)) : one,
      );
      const entries = matched.map(
        (one) => [one, args.versions_as_list ? [...(installed.get(one) ?? [])] : versionText(installed, one)] as const,
      );
      return args.names.some(isGlob) ? keyed(entries) : oneOrMany(entries);
    },
  }),
  list_pkgs: defineFunction({
    doc: 'Returns every installed package with its version.',
    examples: ['salt web1 pkg.list_pkgs'],
    args: z.object({
      versions_as_list,
      removed: arg.flag.default(false).describe('List instead those of which only configuration files are left.'),
      purge_desired: arg.flag.default(false).describe('apt: list only those that are selected to be purged.'),
      use_context: arg.ignored(true, false),
      attr: arg.unsupported('pkg.info_installed gives the attributes'),
      ...handedOn,
    }),
    keywords: 'others',
    async run(args, context) {
      passOver(context, args.others);
      const { installed, remnants, toPurge } = await inventoryOf(context);
      const chosen = args.removed ? remnants : args.purge_desired ? toPurge : installed;
      const listed = [...chosen].sort(([a], [b]) => compareText(a, b));
      return keyed(listed.map(([one, versions]) => [one, args.versions_as_list ? [...versions] : versions.join(',')]));
    },
  }),
  upgrade_available: defineFunction({
    doc: 'Returns whether a newer version of a package is on offer.',
    examples: ["salt '*' pkg.upgrade_available openssl"],
    args: z.object({ name, refresh, ...repoArgs }),
    run: async (args, context) => (await newerVersions(context, [args.name], args)).size > 0,
  }),
  list_upgrades: defineFunction({
    doc: 'Returns the packages that can be upgraded, with their new versions.',
    examples: ["salt '*' pkg.list_upgrades"],
    args: z.object({
      refresh,
      dist_upgrade: arg.flag.default(true).describe('apt: also those that need packages to be added or removed.'),
      cache_valid_time: cacheValidTime,
      ...repoArgs,
    }),
    async run(args, context) {
      const manager = await packagesOf(context);
      await refreshLists(context, args);
      return keyed([
        ...(await manager.upgrades({ ...args, dist_upgrade: args.dist_upgrade && manager.kind === 'apt' })),
      ]);
    },
  }),
  list_repo_pkgs: defineFunction({
    doc: 'Returns the versions that the repositories offer, newest first, of all packages or of those that match.',
    examples: ['salt web1 pkg.list_repo_pkgs nginx'],
    args: z.object({
      names: names.describe('Names or patterns.'),
      ...repoArgs,
      byrepo: arg.unsupported('ask with `fromrepo` for each repository', false),
      cacheonly: arg.ignored(false),
    }),
    rest: 'names',
    async run(args, context) {
      const manager = await packagesOf(context);
      const choice = Object.entries(args).find(([key, value]) => key in repoArgs && [value].flat().some(Boolean));
      if (choice && manager.kind === 'apt') throw new UserError(`'${choice[0]}' is for dnf; apt lists every release`);
      const offers = await manager.available(args.names.length > 0 ? args.names : ['*'], args);
      return keyed(Array.from(offers, ([one, versions]) => [one, versions.toSorted(manager.order.compare).reverse()]));
    },
  }),
  list_holds: defineFunction({
    doc: 'Returns the packages that are held.',
    examples: ["salt '*' pkg.list_holds"],
    args: z.object({
      pattern: arg.text.default('.*').describe('A regular expression for the names.'),
      full: arg.flag.default(true).describe('dnf: with their versions, as `name-0:1.2-3.*`.'),
    }),
    async run({ pattern, full }, context) {
      const holds = await (await packagesOf(context)).readHolds();
      const regex = compileRegex(pattern);
      return [...holds].flatMap(([one, lock]) => (regex.fullMatch(one) ? [full ? lock : one] : []));
    },
  }),
  get_selections: defineFunction({
    doc: 'Returns the names of packages under `install`, `hold` and `deinstall`.',
    args: z.object({
      pattern: arg.text.default('*').describe('Only the names that match.'),
      state: arg.text.optional().describe('Only this one of the three lists.'),
    }),
    async run({ pattern, state }, context) {
      const manager = await packagesOf(context);
      const [{ installed, unfinished, remnants }, holds] = [await manager.inventory(), await manager.readHolds()];
      const free = (all: Iterable<string>): string[] => [...all].filter((one) => !holds.has(one));
      const lists = Object.entries({
        install: free([...installed.keys(), ...unfinished.keys()]),
        hold: [...holds.keys()],
        deinstall: free(remnants.keys()),
      });
      const matching = lists.map(
        ([key, all]) => [key, all.filter((one) => matchesGlob(pattern, one)).sort(compareText)] as const,
      );
      return keyed(matching.filter(([key, all]) => all.length > 0 && (state ?? key) === key));
    },
  }),
  version_cmp: defineFunction({
    doc: "Returns -1, 0 or 1 as the first version is older than, equal to or newer than the second, in the manager's order.",
    examples: ['salt web1 pkg.version_cmp 1.22.1-9 1.24.0-1'],
    args: z.object({
      pkg1: arg.text.describe('A version.'),
      pkg2: arg.text.describe('Another version.'),
      ignore_epoch: arg.flag.default(false).describe('Leave the epochs out.'),
    }),
    async run({ pkg1, pkg2, ignore_epoch }, context) {
      const { compare } = (await packagesOf(context)).order;
      return ignore_epoch ? compare(withoutEpoch(pkg1), withoutEpoch(pkg2)) : compare(pkg1, pkg2);
    },
  }),
  normalize_name: defineFunction({
    doc: "Returns a package's name without its architecture, unless that is foreign.",
    args: z.object({ name }),
    run: async (args, context) => (await packagesOf(context)).normalize(args.name),
  }),
  owner: defineFunction({
    doc: 'Returns the package that a file belongs to, or empty text; a mapping for several files.',
    examples: ['salt web1 pkg.owner /usr/sbin/nginx'],
    args: z.object({ paths: arg.list(arg.text).describe('The paths of files.') }),
    rest: 'paths',
    async run({ paths }, context) {
      const manager = await packagesOf(context);
      const owners: [string, string][] = [];
      for (const path of paths) owners.push([path, (await manager.ownerOf(path)) ?? '']);
      return oneOrMany(owners);
    },
  }),
  file_list: {
    ...fileListing('Returns the `files` of these packages, or of all, and `errors`.', (found) => ({
      files: [...new Set(found.flatMap(([, files]) => files))].sort(compareText),
    })),
    examples: ['salt web1 pkg.file_list nginx'],
  },
  file_dict: fileListing(
    'Returns the files of these packages, or of all, by package under `packages`, and `errors`.',
    (found) => ({ packages: keyed(found) }),
  ),
  info_installed: defineFunction({
    doc: 'Returns the version, architecture, packager and description of these installed packages, or of all.',
    examples: ['salt web1 pkg.info_installed openssl'],
    args: z.object({
      names,
      failhard: arg.flag.default(true).describe('A package that is not installed is an error.'),
      attr: commaList.describe('Only these fields.'),
      all_versions: arg.flag.default(false).describe('Give a list for each package, with every installed version.'),
      errors: arg.ignored(),
    }),
    rest: 'names',
    async run(args, context) {
      const manager = await packagesOf(context);
      const { installed } = await manager.inventory();
      const described: [string, Loose][] = [];
      for (const one of args.names.length > 0 ? args.names : installed.keys()) {
        if (!installed.has(one) && args.failhard) throw new UserError(`Package ${one} is not installed`);
        if (!installed.has(one)) continue;
        const versions = (await manager.describe(one)).map((fields) =>
          Object.fromEntries(Object.entries(fields).filter(([key]) => !args.attr?.length || args.attr.includes(key))),
        );
        described.push([one, args.all_versions ? versions : (versions.at(-1) ?? {})]);
      }
      return keyed(described);
    },
  }),
};
