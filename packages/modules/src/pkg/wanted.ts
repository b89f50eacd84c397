import { isMapping, repr, str, UserError, type Value } from '@saltern/data';
import { arg } from '@saltern/engine';
import { textOrNothing, variablesArg } from '../cmd/arguments.ts';
import type { PackageManager } from './manager.ts';
import { parseSpec } from './version-spec.ts';

/** A package as the user asks for it. */
export interface Wanted {
  readonly name: string;
  /** A version, a pattern, a range, or `latest`. */
  readonly spec?: string;
  /** The URL of a package file. */
  readonly source?: string;
}

export const packageArgs = {
  name: arg.text.describe('The package, unless `pkgs` or `sources` is given.'),
  pkgs: arg.list(arg.value).optional().describe('Several packages, each a name or `name: version`.'),
  version: textOrNothing.describe('A version, a pattern such as `1.2*`, a range such as `>=1.2,<2`, or `latest`.'),
  ignore_epoch: arg.flag.optional().describe('Ignore epochs; by default only when the version names none.'),
};

export const sourcesArg = arg.list(arg.value).optional().describe('Package files, each as `name: URL or path`.');

export const repoArgs = {
  fromrepo: textOrNothing.describe('The release (apt) or the only repository (dnf) to take packages from.'),
  enablerepo: textOrNothing.describe('dnf: repositories to enable for this call.'),
  disablerepo: textOrNothing.describe('dnf: repositories to disable for this call.'),
  disableexcludes: textOrNothing.describe('dnf: `all`, `main` or a repository whose excludes do not count.'),
};

export const installArgs = {
  refresh: arg.flag.optional().describe('Refresh the package lists first. States by default do so once a run.'),
  cache_valid_time: arg.number.optional().describe('apt: skip a refresh when the lists are fewer seconds old.'),
  ...repoArgs,
  skip_verify: arg.flag.default(false).describe('Accept packages without a valid signature.'),
  install_recommends: arg.flag.default(true).describe('Install recommended packages too.'),
  only_upgrade: arg.flag.default(false).describe('Leave out packages that are not installed yet.'),
  force_conf_new: arg.flag.default(false).describe("apt: replace edited configuration files by the package's."),
  force_yes: arg.flag.default(false).describe('apt: allow downgrades, and changes to held packages.'),
  env: variablesArg.optional().describe("apt: environment variables for the package's scripts."),
  update_holds: arg.flag.optional().describe('Lift a hold for the change and restore it: on apt by default.'),
};

interface Request {
  readonly name?: string;
  readonly version?: string;
  readonly pkgs?: readonly Value[];
  readonly sources?: readonly Value[];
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

/** The packages that `name`, `pkgs` or `sources` ask for, once each, by the names that the database has. */
export async function wantedPackages(manager: PackageManager, request: Request): Promise<Wanted[]> {
  const byName = new Map<string, Wanted>();
  for (const wanted of listed(request)) {
    if (wanted.name.trim() === '') throw new UserError('The name of a package is empty');
    if (wanted.spec !== undefined) parseSpec(wanted.spec);
    const name = await manager.normalize(wanted.name);
    byName.set(name, { ...wanted, name });
  }
  return [...byName.values()];
}

/** `name`, `name=1.2` or `name<2`. */
export const labelOf = ({ name, spec }: Wanted): string =>
  spec ? `${name}${/^[<>=!]/.test(spec) ? '' : '='}${spec}` : name;

export const namesOf = (packages: readonly { readonly name: string }[]): string[] => packages.map(({ name }) => name);
