import { isMapping, repr, str, UserError, type Value } from '@saltern/values';
import type { PackageManager, Wanted } from './manager.ts';
import { parseSpec } from './version-spec.ts';

export type { Wanted };

interface Request {
  readonly name?: string;
  readonly version?: string;
  readonly pkgs?: readonly Value[];
  readonly sources?: readonly Value[];
  readonly normalize?: boolean;
}

function pairsOf(items: readonly Value[]): [string, string | undefined][] {
  return items.flatMap((item): [string, string | undefined][] => {
    if (item === null || Array.isArray(item)) throw new UserError(`${repr(item)} is not a package name`);
    if (!isMapping(item)) return [[str(item), undefined]];
    return [...item].map(([name, value]) => [str(name), value === null || value === '' ? undefined : str(value)]);
  });
}

function listed({ name, version, pkgs, sources }: Request): Wanted[] {
  if (pkgs?.length && sources?.length) throw new UserError('Only one of "pkgs" and "sources" is permitted.');
  if (sources?.length) {
    return pairsOf(sources).map(([named, source]) => {
      if (source === undefined) throw new UserError(`The source of '${named}' is missing: write \`${named}: URL\``);
      return { name: named, source };
    });
  }
  if (pkgs !== undefined || sources !== undefined)
    return pairsOf(pkgs ?? []).map(([named, spec]) => ({ name: named, spec }));
  return name === undefined ? [] : [{ name, spec: version }];
}

/** `name=1.2` and `name>=1.2`, as apt-get and dnf take them. */
function withSpecApart(wanted: Wanted): Wanted {
  const [, name, spec] = /^([^\s<>=!]+)\s*(?:==?\s*|(?=[<>!]))(.+)$/.exec(wanted.name) ?? [];
  if (name === undefined) return wanted;
  if (wanted.spec !== undefined && wanted.spec !== spec) {
    throw new UserError(`'${wanted.name}' names a version, and is also given the version ${wanted.spec}`);
  }
  return { ...wanted, name, spec };
}

/** The packages that `name`, `pkgs` or `sources` ask for, once each, by the names that the database has. */
export async function wantedPackages(manager: PackageManager, request: Request): Promise<Wanted[]> {
  const byName = new Map<string, Wanted>();
  for (const wanted of listed(request).map(withSpecApart)) {
    if (wanted.name.trim() === '') throw new UserError('The name of a package is empty');
    if (wanted.spec !== undefined) parseSpec(wanted.spec);
    const name = request.normalize === false ? wanted.name : await manager.normalize(wanted.name);
    byName.set(name, { ...wanted, name });
  }
  return [...byName.values()];
}

/** `name`, `name=1.2` or `name<2`. */
export const labelOf = ({ name, spec }: Wanted): string =>
  spec ? `${name}${/^[<>=!]/.test(spec) ? '' : '='}${spec}` : name;

export const namesOf = (packages: readonly { readonly name: string }[]): string[] => packages.map(({ name }) => name);
