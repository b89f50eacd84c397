import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isWithin } from '@saltern/text';
import { append } from '@saltern/values';

/** The folders of each environment, in the order in which they are searched. */
export type RootFolders = ReadonlyMap<string, readonly string[]>;

export interface FoundRoots {
  readonly fileRoots: RootFolders;
  readonly pillarRoots: RootFolders;
  /** A folder with `classes/` and `nodes/`. */
  readonly saltclass?: string;
}

const STATES = /^(salt|states?|sls|salt[-_]states?|file[-_]roots?)$/i;
const PILLAR = /^(\w+[-_])?pillars?([-_]roots?)?$/i;
/** Folders that often hold a whole site. */
const WRAPPERS = ['srv', 'saltstack', 'salt', 'salt/roots'];

function foldersIn(folder: string): string[] {
  try {
    const paths = readdirSync(folder).flatMap((name) => (name.startsWith('.') ? [] : join(folder, name)));
    return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory()).sort();
  } catch {
    return [];
  }
}

const has = (folder: string, path: string): boolean => existsSync(join(folder, path));
const hasTop = (folder: string): boolean => has(folder, 'top.sls');
const hasEnvironments = (folder: string): boolean => !hasTop(folder) && hasTop(join(folder, 'base'));
const isPillar = (folder: string): boolean => PILLAR.test(basename(folder));
const isFormula = (folder: string): boolean =>
  has(folder, 'FORMULA') || /-formula$|^salt-formula-/.test(basename(folder));
const isSaltclass = (folder: string): boolean => has(folder, 'classes') && has(folder, 'nodes');

/** Folders side by side are environments if `base` has the top file, and layers of `base` if another has. */
function rootsOf(folders: readonly string[]): RootFolders {
  const roots = new Map<string, string[]>([['base', []]]);
  const add = (saltenv: string, folder: string) => append(roots, saltenv, folder);
  for (const folder of new Set(folders)) {
    const inner = hasTop(folder) ? [] : foldersIn(folder);
    if (hasEnvironments(folder)) for (const own of inner) add(basename(own), own);
    else if (isPillar(folder) && inner.some(hasTop))
      for (const own of [...inner.filter(hasTop), ...inner.filter((other) => !hasTop(other))]) add('base', own);
    else add('base', folder);
  }
  return roots;
}

/** The roots that are this folder or lie directly in it. */
function siteIn(folder: string): FoundRoots | undefined {
  const inner = foldersIn(folder);
  const pillars = inner.filter(isPillar);
  const named = inner.filter((own) => STATES.test(basename(own)));
  const isOwnRoot = hasTop(folder) && !isPillar(folder) && !isPillar(dirname(folder));
  const hasData = pillars.length > 0 || inner.some(isSaltclass);
  const isBesidePillar = hasData && !isFormula(folder) && !STATES.test(basename(folder));
  const states = isOwnRoot ? [folder] : named.filter((own) => hasTop(own) || hasEnvironments(own) || isBesidePillar);
  if (states.length === 0) return undefined;
  // /srv/salt has its pillar next door.
  const beside = isOwnRoot && STATES.test(basename(folder)) ? foldersIn(dirname(folder)) : [];
  const shelves = (isOwnRoot ? beside : inner).filter((own) => basename(own) === 'formulas');
  const formulas = [...inner.filter(isFormula), ...shelves.flatMap(foldersIn)];
  return {
    fileRoots: rootsOf([...states, ...formulas]),
    pillarRoots: rootsOf([...beside.filter(isPillar), ...pillars]),
    saltclass: [...inner, ...beside].find(isSaltclass),
  };
}

function treeAlone(folder: string): FoundRoots {
  if (isSaltclass(folder)) return { fileRoots: rootsOf([]), pillarRoots: rootsOf([]), saltclass: folder };
  if (isPillar(folder)) return { fileRoots: rootsOf([]), pillarRoots: rootsOf([folder]) };
  const inner = foldersIn(folder);
  const pillars = [...inner, ...foldersIn(join(folder, 'test/salt'))].filter(isPillar);
  return { fileRoots: rootsOf([folder]), pillarRoots: rootsOf(pillars), saltclass: inner.find(isSaltclass) };
}

/** The roots of a repository that is laid out in a usual way. No config is read, as that may name programs to run. */
export function knownLayoutOf(folder: string): FoundRoots | undefined {
  for (const place of ['.', ...WRAPPERS]) {
    const site = siteIn(resolve(folder, place));
    if (site) return site;
  }
  return isFormula(resolve(folder)) ? treeAlone(resolve(folder)) : undefined;
}

const foldersOf = ({ fileRoots, pillarRoots, saltclass }: FoundRoots): string[] =>
  [...fileRoots.values(), ...pillarRoots.values(), saltclass ?? []].flat();

/** Of two layers with the same file, such as `dev/top.sls` and `prod/top.sls`, the one that is asked about is meant. */
function withLayerFirst(roots: FoundRoots, file: string): FoundRoots {
  function ordered(folders: readonly string[]): readonly string[] {
    const own = folders.find((folder) => isWithin(folder, file));
    const isHidden = own !== undefined && folders.some((other) => other !== own && has(other, relative(own, file)));
    return isHidden ? [...new Set([own, ...folders])] : folders;
  }
  const sorted = (all: RootFolders) => new Map([...all].map(([saltenv, folders]) => [saltenv, ordered(folders)]));
  return { ...roots, fileRoots: sorted(roots.fileRoots), pillarRoots: sorted(roots.pillarRoots) };
}

/** The roots that a file belongs to, looked for from its own folder upwards. `project` is the folder that is being worked in. */
export function rootsAround(file: string, project?: string): FoundRoots {
  const above: string[] = [];
  for (let folder = dirname(file); folder !== above.at(-1); folder = dirname(folder)) above.push(folder);
  const repository = above.find((folder) => has(folder, '.git'));
  // A tree may be a repository of its own, beside the others.
  const near = repository === undefined ? above : above.slice(0, above.indexOf(repository) + 2);
  for (const folder of near) {
    const site = basename(folder) === 'base' && STATES.test(basename(dirname(folder))) ? undefined : siteIn(folder);
    if (site && foldersOf(site).some((root) => isWithin(root, file))) return withLayerFirst(site, file);
  }
  const within = near.filter((folder) => isWithin(repository ?? project ?? '/', folder));
  const named = within.findLast((folder) => STATES.test(basename(folder)) || isPillar(folder) || isSaltclass(folder));
  const alone = within.find(isFormula) ?? named ?? repository ?? project;
  return withLayerFirst(treeAlone(alone ?? dirname(file)), file);
}
