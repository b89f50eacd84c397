import { type Context, findSource, type ReadContext } from '@saltern/kit';
import { urlWithoutLogin } from '@saltern/text';
import { compareText, isMapping, type LooseRecord, str, UserError } from '@saltern/values';
import { inventoryOf, packagesOf } from './choose.ts';
import { lastRefresh } from './last-refresh.ts';
import type { Command, Installable, InstallOptions, PackageManager, RemoveOptions, Versions } from './manager.ts';
import { isRefreshDue, type RefreshRule, refreshLists } from './refresh.ts';
import { noteTouched } from './touched.ts';
import { exactVersion, type SpecOptions, satisfies } from './version-spec.ts';
import { labelOf, namesOf, type Wanted } from './wanted.ts';

type VersionChanges = Map<string, { readonly old: string; readonly new: string }>;

/** What a transaction changed, which it may have done even though it failed. */
export interface Transaction {
  readonly changes: VersionChanges;
  /** Changes to the packages of which only configuration files are left. */
  readonly purged: VersionChanges;
  readonly fault?: string;
}

export interface InstallRequest extends InstallOptions, RefreshRule, SpecOptions {
  readonly update_holds?: boolean;
  readonly debconf?: string;
  readonly verify_ssl?: boolean;
}

export const versionText = (versions: Versions, name: string): string => versions.get(name)?.join(',') ?? '';

export const asRecord = (changes: VersionChanges): LooseRecord => Object.fromEntries(changes);

function differences(before: Versions, after: Versions): VersionChanges {
  const names = [...new Set([...before.keys(), ...after.keys()])].sort(compareText);
  const all = names.map((name) => [name, { old: versionText(before, name), new: versionText(after, name) }] as const);
  return new Map(all.filter(([, change]) => change.old !== change.new));
}

/** What a function of the tree says that it changed. */
function changesIn(told: unknown): VersionChanges {
  const entries = isMapping(told) ? [...told] : [];
  return new Map(
    entries.flatMap(([name, change]) =>
      isMapping(change) && change.has('new')
        ? [[str(name), { old: str(change.get('old') ?? ''), new: str(change.get('new') ?? '') }] as const]
        : [],
    ),
  );
}

/** The manager's output is never parsed for what happened: the database is read before and after. */
export async function transact(
  context: Context,
  doing: string,
  work: (manager: PackageManager) => Promise<unknown>,
): Promise<Transaction> {
  const manager = await packagesOf(context);
  const before = await manager.inventory();
  let fault: string | undefined;
  let told: unknown;
  try {
    told = await work(manager);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const details = error.message.replaceAll('\n', '\n      ');
    fault = `Problem encountered ${doing}. Additional info follows:\n\nerrors:\n    - ${details}`;
  }
  const after = await manager.inventory();
  const cleared = [...before.unfinished].filter(([name]) => !after.unfinished.has(name) && !after.installed.has(name));
  const changes = differences(new Map([...before.installed, ...cleared]), after.installed);
  const broken = [...after.unfinished.keys()].filter((name) => !before.unfinished.has(name));
  noteTouched(context, [...changes.keys(), ...broken]);
  return {
    changes: new Map([...changes, ...changesIn(told)]),
    purged: differences(before.remnants, after.remnants),
    fault,
  };
}

export async function fetchFile(context: ReadContext, url: string, request: InstallRequest = {}): Promise<string> {
  const file = await findSource(context, url, { verify_ssl: request.verify_ssl });
  if (file === undefined) throw new UserError(`Unable to cache ${urlWithoutLogin(url)}`);
  return file.localPath;
}

/**
 * For each spec, the version that the manager's pins and priorities choose if that fits, and else the newest that does.
 * An exact one that is not on offer is the manager's to refuse.
 */
export async function resolve(manager: PackageManager, wanted: readonly Wanted[], request: InstallRequest) {
  const pinned = wanted.filter(({ spec }) => spec !== undefined && spec !== 'latest');
  const offers: Versions = pinned.length > 0 ? await manager.available(namesOf(pinned), request) : new Map();
  const open = namesOf(pinned).filter((name) => (offers.get(name)?.length ?? 0) > 1);
  const candidates = open.length > 0 ? await manager.candidates(open, request) : new Map<string, string>();
  return wanted.map(({ name, spec }): Installable => {
    if (spec === undefined || spec === 'latest') return { name };
    const offered = (offers.get(name) ?? []).toSorted(manager.order.compare).reverse();
    const preferred = [...offered.filter((version) => version === candidates.get(name)), ...offered];
    const fitting = (options: SpecOptions) =>
      preferred.find((version) => satisfies(version, spec, manager.order, options));
    const version = fitting({ ignore_epoch: request.ignore_epoch }) ?? fitting(request) ?? exactVersion(spec);
    if (version !== undefined) return { name, version };
    const label = labelOf({ name, spec });
    throw new UserError(`No version matching '${label}' could be found (available: ${offered.join(', ') || 'none'})`);
  });
}

/** The managers know a package file by its suffix, which a download may lack. */
async function installFiles(
  context: Context,
  manager: PackageManager,
  wanted: readonly Wanted[],
  options: InstallRequest,
): Promise<void> {
  const { files, commands } = context.host;
  const copies: string[] = [];
  try {
    const packages: Installable[] = [];
    for (const { name, source = '' } of wanted) {
      let file = await fetchFile(context, source, options);
      if (!file.endsWith(manager.fileSuffix)) {
        const folder = context.host.storage.makeFolder(context.settings.cachedir);
        file = files.writeTemporary(folder, { copyOf: file }, {}, manager.fileSuffix);
        copies.push(file);
      }
      packages.push({ name, file });
    }
    await manager.perform(commands, { verb: 'install', packages, options });
  } finally {
    for (const copy of copies) files.remove(copy);
  }
}

export function installPackages(
  context: Context,
  all: readonly Wanted[],
  request: InstallRequest,
): Promise<Transaction> {
  return transact(context, 'installing package(s)', async (manager) => {
    const { installed } = await manager.inventory();
    const wanted = request.only_upgrade ? all.filter(({ name }) => installed.has(name)) : all;
    if (wanted.length === 0) return;
    if (manager.installAsAsked) {
      const refresh = isRefreshDue(context, manager, request);
      const told = await manager.installAsAsked(wanted, { ...request, refresh });
      if (refresh) context.shared(lastRefresh).sources = manager.sourcesStamp();
      return told;
    }
    if (request.debconf && manager.kind === 'apt')
      await context.functions.call('debconf.set_file', [request.debconf], new Map());
    const fromFiles = wanted.some(({ source }) => source !== undefined);
    if (!fromFiles || request.refresh) await refreshLists(context, request);
    const liftable = (request.update_holds ?? manager.kind === 'apt') ? namesOf(wanted) : [];
    const holds = liftable.length > 0 ? await manager.readHolds() : new Map();
    const lifted = liftable.filter((name) => holds.has(name));
    const { commands } = context.host;
    if (lifted.length > 0) await manager.setHold(commands, lifted, false);
    try {
      if (fromFiles) await installFiles(context, manager, wanted, request);
      else
        await manager.perform(commands, {
          verb: 'install',
          packages: await resolve(manager, wanted, request),
          options: request,
        });
      // A manager marks as wanted what it is asked for, though that was there already.
      noteTouched(
        context,
        namesOf(wanted).filter((name) => installed.has(name)),
      );
    } finally {
      if (lifted.length > 0) await manager.setHold(commands, lifted, true);
    }
  });
}

/** A package that was installed again at its own version is a change too, though the database does not show one. */
export async function withReinstalled(
  context: ReadContext,
  changes: VersionChanges,
  names: readonly string[],
): Promise<VersionChanges> {
  const { installed } = await inventoryOf(context);
  const same = names
    .filter((name) => installed.has(name))
    .map((name) => [name, { old: versionText(installed, name), new: versionText(installed, name) }] as const);
  return new Map([...same, ...changes]);
}

/** apt reports a purge's two kinds of change apart; to the others, a purge is a removal. */
export async function removePackages(
  context: Context,
  packages: readonly Installable[],
  options: RemoveOptions,
): Promise<Transaction & { readonly reported: LooseRecord }> {
  const transaction = await transact(context, 'removing package(s)', async (manager) =>
    packages.length > 0 ? manager.perform(context.host.commands, { verb: 'remove', packages, options }) : undefined,
  );
  const { changes, purged } = transaction;
  const isApart = options.purge && changes.size + purged.size > 0 && (await packagesOf(context)).kind === 'apt';
  const installed = asRecord(changes);
  return { ...transaction, reported: isApart ? { installed, removed: asRecord(purged) } : installed };
}

export const upgradeCommand = (names: readonly string[], options: InstallOptions): Command => ({
  verb: 'upgrade',
  packages: names.map((name) => ({ name })),
  options,
});

export const upgradePackages = (
  context: Context,
  names: readonly string[],
  options: InstallOptions,
): Promise<Transaction> =>
  transact(context, 'upgrading packages', (manager) =>
    manager.perform(context.host.commands, upgradeCommand(names, options)),
  );

/** For each package, the version that it would be installed at or upgraded to. Those that are current are left out. */
export async function newerVersions(
  context: ReadContext,
  names: readonly string[],
  rule: RefreshRule & { readonly show_installed?: boolean },
): Promise<Map<string, string>> {
  const manager = await packagesOf(context);
  await refreshLists(context, rule);
  const { installed } = await manager.inventory(names);
  const candidates = [...(await manager.candidates(names, rule))];
  const isNewer = (name: string, version: string): boolean =>
    (installed.get(name) ?? []).every((current) => manager.order.compare(version, current) > 0);
  const newer = candidates.filter(([name, version]) => isNewer(name, version));
  const current = rule.show_installed ? [...installed].map(([name, all]) => [name, all.at(-1) as string] as const) : [];
  return new Map([...current, ...newer].filter(([name]) => names.includes(name)));
}
