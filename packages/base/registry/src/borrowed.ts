import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { append } from '@saltern/values';
import { entriesOf, type InstalledSalt, installedSalt, saltsNearby } from './installed-salt.ts';
import { KINDS, type KindName, objectionTo, splitName } from './kinds.ts';
import { ANY_NAME, namesOfPythonModule } from './python-names.ts';
import type { Source } from './source.ts';

export { pythonAt, saltsNearby } from './installed-salt.ts';

/** What is on offer of one kind. It is read from the files' text: only loading one tells whether it works here. */
interface Offer {
  /** For each name, the files that may answer to it, the likeliest first. */
  readonly files: ReadonlyMap<string, readonly string[]>;
  /** Why there is nothing. */
  readonly fault?: string;
}

/** These work on Salt's own daemons, keys and caches, or would run states past our engine. */
export const NEVER_BORROWED: Partial<Record<KindName, string>> = {
  modules: 'beacons cp event grains key mine minion pillar publish saltutil schedule state sys',
  states: 'beacon event grains salt saltutil schedule',
  runners: 'auth cache event fileserver git_pillar jobs manage mine pillar reactor salt saltutil state',
  returners: 'local_cache',
  engines: 'reactor thorium',
};

function filesIn(folders: readonly string[], kind: KindName, settings: object): Map<string, string[]> {
  const never = [ANY_NAME, ...(NEVER_BORROWED[kind]?.split(' ') ?? [])];
  const files = new Map<string, string[]>();
  const [named, others]: [string[][], string[][]] = [[], []];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const within = entry.endsWith('.py') ? entry : `${entry}/__init__.py`;
      const path = join(folder, within);
      if (!existsSync(path) || objectionTo(kind, entry, settings) !== undefined) continue;
      const [own, ...virtual] = namesOfPythonModule(within, readFileSync(path, 'utf8'));
      if (own !== undefined) named.push([own, path]);
      others.push(...virtual.map((name) => [name, path]));
    }
  }
  // An extension's file replaces Salt's, under whichever name.
  const rank = ([, path = '']: string[]): number => folders.findIndex((folder) => path.startsWith(`${folder}/`));
  for (const [name = '', path = ''] of [...named, ...others].sort((one, other) => rank(one) - rank(other)))
    if (!never.includes(name)) append(files, name, path);
  return files;
}

const offers = new WeakMap<InstalledSalt, Map<string, Offer>>();

/** What the Salt of `borrow_from` and its extensions offer. No module of theirs is loaded to tell. */
export function borrowedOffer(settings: { readonly borrow_from?: string }, kind: KindName): Offer {
  if (settings.borrow_from === undefined) return { files: new Map() };
  const salt = installedSalt(settings.borrow_from);
  const byKind = offers.get(salt) ?? new Map<string, Offer>();
  const key = `${kind} ${(settings as Record<string, unknown>)[KINDS[kind].disabledBy ?? '']}`;
  if (!byKind.has(key))
    byKind.set(key, { files: filesIn(salt.folders[kind] ?? [], kind, settings), fault: salt.fault });
  offers.set(salt, byKind);
  return byKind.get(key) as Offer;
}

/** The files of an offer for a name such as `hg.latest` or `toml`. */
export const filesFor = ({ files }: Pick<Offer, 'files'>, kind: KindName, name: string): readonly string[] =>
  files.get(KINDS[kind].hasMembers ? splitName(name)[0] : name) ?? [];

/** Whether a file of the offer seems to define the name. */
export function isOffered(offer: Pick<Offer, 'files'>, kind: KindName, name: string): boolean {
  const files = filesFor(offer, kind, name);
  if (!KINDS[kind].hasMembers) return files.length > 0;
  const [, member] = splitName(name);
  const defining = /^\w+$/.test(member) && new RegExp(`^(def ${member}_?\\(|${member} = )`, 'm');
  return defining && files.some((path) => defining.test(readFileSync(path, 'utf8')));
}

/** Nothing without `borrow_from`. */
export function borrowedSource<Definition>(
  settings: { readonly borrow_from?: string },
  kind: KindName,
  define: (name: string, files: readonly string[]) => Definition,
): Source<Definition> | undefined {
  if (settings.borrow_from === undefined) return undefined;
  return {
    names: () => borrowedOffer(settings, kind).files.keys(),
    find(name) {
      const files = filesFor(borrowedOffer(settings, kind), kind, name);
      return files.length > 0 ? define(name, files) : undefined;
    },
    faultOf: () => borrowedOffer(settings, kind).fault,
  };
}

const nearby = new Map<string, Map<string, string[]>>();

/** For a name that is missing, if a Salt in one of the usual places has it. */
export function borrowingHint(kind: KindName, name: string): string | undefined {
  const lender = saltsNearby().find(({ root }) => {
    const folder = join(root, kind);
    const files = nearby.get(folder) ?? filesIn([folder], kind, {});
    nearby.set(folder, files);
    return KINDS[kind].syncedBy !== undefined && isOffered({ files }, kind, name);
  });
  return lender && `The installed Salt has it. To use that, set 'borrow_from: ${lender.borrowFrom}'.`;
}
