import { compileGlob, compileRegex, urlWithoutLogin } from '@saltern/text';
import { UserError, type Value } from '@saltern/values';
import type { SourceSettings } from '../backends.ts';
import { ACCESS_OPTIONS, type Access, accessOf } from './access.ts';
import type { Placement } from './commit-files.ts';
import { type Mirror, mirrorOf } from './mirror.ts';
import { namedEntries, RemoteOptions } from './options.ts';
import type { RefType } from './revision.ts';

export interface Remote {
  readonly name?: string;
  readonly access: Access;
  readonly mirror: Mirror;
}

export interface GitfsRemote extends Remote, Placement {
  /** The environments that the config names, `base` among them. */
  readonly mapped: ReadonlyMap<string, Placement & { readonly ref?: string }>;
  /** Whether each branch and tag is an environment of its own name. */
  readonly mapsByName: boolean;
  readonly allSaltenvs?: string;
  readonly fallback?: string;
  readonly refTypes: readonly RefType[];
  exposes(saltenv: string): boolean;
}

const SALTENV_OPTIONS = ['ref', 'root', 'mountpoint'];
const OPTIONS = [
  ...ACCESS_OPTIONS,
  'base',
  'root',
  'mountpoint',
  'saltenv',
  'all_saltenvs',
  'fallback',
  'ref_types',
  'disable_saltenv_mapping',
  'saltenv_whitelist',
  'saltenv_blacklist',
  'env_whitelist',
  'env_blacklist',
];

const isRefType = (word: string): word is RefType => ['branch', 'tag', 'sha'].includes(word);

export const settingsWith =
  (settings: SourceSettings, prefix: string) =>
  (option: string): Value | undefined =>
    (settings as Record<string, unknown>)[`${prefix}_${option}`] as Value | undefined;

/** A name, a glob or a regular expression, whichever fits. */
function nameTest(pattern: string): (name: string) => boolean {
  const fitsGlob = compileGlob(pattern);
  try {
    const regex = compileRegex(`^(?:${pattern})$`);
    return (name) => name === pattern || fitsGlob(name) || Boolean(regex.search(name));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return (name) => name === pattern || fitsGlob(name);
  }
}

/** The remote's `saltenv` wins over `gitfs_saltenv`, and that over the remote's other options. */
function mappedEnvironments(options: RemoteOptions, global: Value): GitfsRemote['mapped'] {
  const layers = new Map<string, Value[]>([['base', [new Map([['ref', options.text('base') ?? 'master']])]]]);
  for (const [saltenv, written] of [...namedEntries(global), ...namedEntries(options.own('saltenv'))]) {
    layers.set(saltenv, [...(layers.get(saltenv) ?? []), ...[written ?? []].flat()]);
  }
  const ofRemote = (name: string): Value | undefined => (name === 'ref' ? undefined : options.text(name));
  return new Map(
    Array.from(layers, ([saltenv, written]) => {
      const own = new RemoteOptions(`${options.label}, saltenv ${saltenv}`, written, SALTENV_OPTIONS, ofRemote);
      return [saltenv, { ref: own.text('ref'), root: own.folder('root'), mountpoint: own.folder('mountpoint') }];
    }),
  );
}

export function gitfsRemotes(settings: SourceSettings): GitfsRemote[] {
  return namedEntries(settings.gitfs_remotes).map(([url, written]) => {
    const label = `gitfs remote ${urlWithoutLogin(url)}`;
    const options = new RemoteOptions(label, written, OPTIONS, settingsWith(settings, 'gitfs'));
    const refTypes = options.texts('ref_types').map((type) => type.toLowerCase());
    if (!refTypes.every(isRefType)) throw options.fault("'ref_types' can hold only branch, tag and sha");
    const whitelists = ['saltenv_whitelist', 'env_whitelist'].map((name) => options.texts(name).map(nameTest));
    const denied = ['saltenv_blacklist', 'env_blacklist'].flatMap((name) => options.texts(name).map(nameTest));
    const access = accessOf(url, options);
    return {
      name: options.text('name'),
      access,
      mirror: mirrorOf(access, settings),
      root: options.folder('root'),
      mountpoint: options.folder('mountpoint'),
      mapped: mappedEnvironments(options, settings.gitfs_saltenv),
      mapsByName: !options.flag('disable_saltenv_mapping'),
      allSaltenvs: options.text('all_saltenvs'),
      fallback: options.text('fallback'),
      refTypes,
      exposes: (saltenv) =>
        whitelists.every((allowed) => allowed.length === 0 || allowed.some((fits) => fits(saltenv))) &&
        !denied.some((fits) => fits(saltenv)),
    };
  });
}
