import {
  arg,
  argsInOrder,
  defineFunction,
  defineState,
  isDirectory,
  queryOrFail,
  type ReadContext,
  settled,
  walk,
} from '@saltern/kit';
import type { Loose, LooseRecord } from '@saltern/values';
import { installArgs, packageArgs } from './arguments.ts';
import { packagesOf } from './choose.ts';
import type { Wanted } from './manager.ts';
import { installPackages } from './transactions.ts';
import { type SpecOptions, satisfies } from './version-spec.ts';
import { labelOf, namesOf, wantedPackages } from './wanted.ts';

/** The package files in the manager's cache, by name and version. */
async function downloads(context: ReadContext): Promise<Map<string, Map<string, LooseRecord>>> {
  const [manager, { files, commands }] = [await packagesOf(context), context.host];
  const entries = manager.downloadFolders
    .filter((folder) => isDirectory(files, folder))
    .flatMap((folder) => walk(files, folder));
  const found = new Map<string, Map<string, LooseRecord>>();
  for (const { path, status } of entries) {
    if (status.kind !== 'file' || !path.endsWith(manager.fileSuffix) || path.includes('/partial/')) continue;
    const argv =
      manager.kind === 'apt'
        ? ['dpkg-deb', '--field', path, 'Package']
        : ['rpm', '--query', '--package', '--queryformat=%{name}', path];
    const name = (await queryOrFail(commands, argv)).trim();
    const seconds = Math.floor(status.changedMs / 1000);
    const record = {
      path,
      size: status.size,
      creation_date_time_t: seconds,
      creation_date_time: new Date(seconds * 1000).toISOString().slice(0, 19),
    };
    found.set(name, (found.get(name) ?? new Map()).set(await manager.versionOfFile(path), record));
  }
  return found;
}

/** One that is installed needs no download, and would get none. */
async function lacking(context: ReadContext, wanted: readonly Wanted[], options: SpecOptions): Promise<Wanted[]> {
  const manager = await packagesOf(context);
  const [cached, { installed }] = [await downloads(context), await manager.inventory()];
  const fits = (version: string, spec?: string): boolean =>
    !spec || spec === 'latest' || satisfies(version, spec, manager.order, options);
  return wanted.filter(
    ({ name, spec }) =>
      ![...(cached.get(name)?.keys() ?? []), ...(installed.get(name) ?? [])].some((version) => fits(version, spec)),
  );
}

export const functions = {
  list_downloaded: defineFunction({
    doc: "Returns the package files in the manager's cache, by name and version.",
    run: async (_args, context): Promise<Loose> =>
      Object.fromEntries(
        Array.from(await downloads(context), ([name, versions]) => [name, Object.fromEntries(versions)]),
      ),
  }),
};

export const states = {
  downloaded: defineState({
    doc: "Ensures that packages which are not installed are in the manager's cache.",
    examples: ['nginx: pkg.downloaded'],
    undoable: 'no',
    args: argsInOrder('name version pkgs fromrepo ignore_epoch', {
      ...packageArgs,
      ...installArgs,
      downloadonly: arg.ignored(true),
    }),
    async inspect(args, context) {
      const wanted = await wantedPackages(await packagesOf(context), args);
      return wanted.length > 0 ? lacking(context, wanted, args) : undefined;
    },
    plan(args, targets) {
      if (targets === undefined) return settled('No packages to download provided');
      if (targets.length === 0) return settled('All specified packages are already downloaded');
      const names = namesOf(targets).join(', ');
      // It fills a cache, which neither a later state nor an undo cares for.
      const steps = [{ targets, request: { ...args, downloadonly: true }, touches: [], pretend() {} }];
      return {
        steps,
        would: `The following packages would be downloaded: ${names}`,
        did: `Packages downloaded: ${names}`,
      };
    },
    async apply({ targets, request }, context) {
      const before = await downloads(context);
      const { fault } = await installPackages(context, targets, request);
      const fresh = [...(await downloads(context))].flatMap(([name, versions]) =>
        [...versions.keys()].flatMap((version) =>
          before.get(name)?.has(version) ? [] : [[name, { old: '', new: version }]],
        ),
      );
      const failed = (await lacking(context, targets, request)).map(labelOf).join(', ');
      const comment = fault ?? (failed ? `The following packages failed to download: ${failed}` : undefined);
      return { changes: Object.fromEntries(fresh), comment, failed: comment !== undefined };
    },
  }),
};
