import { isMapping, type Loose, type LooseRecord, str, UserError, type Value } from '@saltern/values';
import type { Replacements } from '../replacements.ts';
import { installArgs, repoArgs, upgradeArgs } from './arguments.ts';
import type { Command, InstallOptions, PackageManager, Wanted } from './manager.ts';
import { rpmOrder } from './version-order.ts';
import { namesOf } from './wanted.ts';

/** Of a manager that only functions know, as pacman is to a borrowed Salt. */
function unknownManager(): PackageManager {
  const lacking = (name: string) => () =>
    Promise.reject(new UserError(`Saltern does not know this machine's package manager, and there is no pkg.${name}`));
  const nothing = async (): Promise<never[]> => [];
  return {
    ...{ kind: 'other', order: { ...rpmOrder, releaseIsOptional: false }, fileSuffix: '', downloadFolders: [] },
    ...{ providersOf: nothing, configFilesOf: nothing, normalize: async (name) => name, sourcesStamp: () => '' },
    ...{ readHolds: async () => new Map(), refresh: async () => new Map(), readAutomatic: async () => new Set() },
    ...{ inventory: lacking('list_pkgs'), candidates: lacking('latest_version'), upgrades: lacking('list_upgrades') },
    ...{
      available: lacking('list_repo_pkgs'),
      unneeded: lacking('autoremove'),
      versionOfFile: lacking('bin_pkg_info'),
    },
    ...{ ownerOf: lacking('owner'), filesOf: lacking('file_list'), describe: lacking('info_installed') },
    ...{ alteredFiles: lacking('verify'), simulate: lacking('install'), setAutomatic: lacking('install') },
    ...{ setHold: lacking('hold'), perform: (_commands, { verb }) => lacking(verb)() },
  };
}

const IS_TRUE_UNLESS_GIVEN = ['normalize', 'verify_ssl', 'obsoletes'];

/** Those of a function's arguments that ask for something. Our states have filled in the defaults of the others. */
function stated(options: object, shape: object): LooseRecord {
  const isStated = (key: string, value: unknown): boolean =>
    value !== undefined && (value !== IS_TRUE_UNLESS_GIVEN.includes(key) || key === 'install_recommends');
  return Object.fromEntries(
    Object.entries(options).filter(([key, value]) => key in shape && key !== 'options' && isStated(key, value)),
  );
}

const entriesOf = (value: Value): [string, Value][] =>
  isMapping(value) ? Array.from(value, ([key, one]) => [str(key), one]) : [];

const asSaltLists = (wanted: readonly Wanted[]): Loose[] =>
  wanted.map(({ name, spec, source = spec }) => (source === undefined ? name : { [name]: source }));

/** Our manager, if there is one, with each function that is replaced called as Salt's states call it. */
export function openReplaced({ functions, forwarded, call }: Replacements, ours = unknownManager()): PackageManager {
  const functionFor = ({ verb, options }: Command): string => (verb === 'remove' && options.purge ? 'purge' : verb);

  function installAsAsked(wanted: readonly Wanted[], request: InstallOptions): Promise<Value> {
    const [list, fromFiles] = [asSaltLists(wanted), wanted.some(({ source }) => source !== undefined)];
    return call('install', [], {
      ...{ name: null, refresh: false, version: null, fromrepo: null, skip_verify: false },
      ...{ pkgs: fromFiles ? null : list, sources: fromFiles ? list : null, reinstall: request.reinstall ?? false },
      ...{ normalize: true, update_holds: null, ignore_epoch: null, split_arch: false },
      ...stated(request, { ...installArgs, ignore_epoch: true }),
      ...forwarded,
    });
  }

  function perform(command: Command): Promise<Value> {
    const { verb, packages, options } = command;
    if (verb === 'upgrade') {
      const pkgs = packages.length > 0 ? namesOf(packages) : null;
      const others = Object.fromEntries(entriesOf(options.options ?? null));
      return call('upgrade', [], { ...stated(options, upgradeArgs), ...others, refresh: false, pkgs });
    }
    const pkgs = asSaltLists(packages.map(({ name, version }) => ({ name, spec: version })));
    const kwargs = { pkgs, version: null, split_arch: false, ...stated(options, { env: true }), ...forwarded };
    return call(functionFor(command), [packages[0]?.name ?? null], kwargs);
  }

  const byFunction: Record<string, Partial<PackageManager>> = {
    install: { installAsAsked },
    list_pkgs: {
      async inventory() {
        const listed = entriesOf(await call('list_pkgs', [], { versions_as_list: true }));
        const installed = new Map(
          listed.map(([name, all]) => [name, Array.isArray(all) ? all.map(str) : str(all).split(',')]),
        );
        return { installed, unfinished: new Map(), remnants: new Map(), toPurge: new Map() };
      },
    },
    latest_version: {
      async candidates(names, choice) {
        const found = await call('latest_version', names, { ...stated(choice, repoArgs), refresh: false });
        const entries = isMapping(found) ? entriesOf(found) : [[names[0] as string, found] as const];
        return new Map(entries.flatMap(([name, version]) => (version ? [[name, str(version)]] : [])));
      },
    },
    list_upgrades: {
      async upgrades(options) {
        const found = await call('list_upgrades', [], { ...stated(options, repoArgs), refresh: false });
        return new Map(entriesOf(found).map(([name, version]) => [name, str(version)]));
      },
    },
    list_holds: {
      async readHolds() {
        const listed = await call('list_holds', [], { full: false });
        return new Map([listed ?? []].flat().map((name) => [str(name), str(name)]));
      },
    },
    refresh_db: { refresh: () => call('refresh_db').then(() => new Map()) },
    normalize_name: { normalize: async (name) => str(await call('normalize_name', [name])) },
  };
  return {
    ...Object.assign(
      {},
      ours,
      ...Object.entries(byFunction).flatMap(([name, part]) => (functions.has(name) ? part : [])),
    ),
    // Nothing tells what a function of the tree would do.
    simulate: async (command, earlier) =>
      functions.has(functionFor(command)) ? new Map() : ours.simulate(command, earlier),
    perform: (commands, command) =>
      functions.has(functionFor(command)) ? perform(command) : ours.perform(commands, command),
    async setHold(commands, names, held) {
      const name = held ? 'hold' : 'unhold';
      await (functions.has(name) ? call(name, [], { pkgs: [...names] }) : ours.setHold(commands, names, held));
    },
  };
}
