import { spawnSync } from 'node:child_process';
import { closeSync, constants, existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MasterSettings } from '@saltern/config';
import { errorCode, isMapping, str, UserError, type Value } from '@saltern/values';
import { outputOf } from '../hand-over.ts';

/** By opening it, since `access` would judge by the real user. What is not there is reported where it is used. */
function isClosed(path: string): boolean {
  try {
    closeSync(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
    return false;
  } catch (error) {
    return errorCode(error) === 'EACCES';
  }
}

/** The keys of git's remotes, which stand among their options. */
function privateKeysIn(value: Value | undefined): Value[] {
  if (Array.isArray(value)) return value.flatMap(privateKeysIn);
  return isMapping(value)
    ? [...value].flatMap(([key, item]) => (key === 'privkey' ? [item] : privateKeysIn(item)))
    : [];
}

/** The files and folders that a config has a daemon read. */
export function pathsReadBy(role: 'master' | 'api', settings: MasterSettings): string[] {
  const roots = [...settings.file_roots.values(), ...settings.pillar_roots.values()].flat();
  const named =
    role === 'api'
      ? ['ssl_crt', 'ssl_key', 'ssl_chain', 'static', 'app'].map((key) => settings.rest_cherrypy?.get(key))
      : [
          ...roots.flatMap((root) => [root, join(root, 'top.sls')]),
          ...settings.reactor.flatMap(({ files }) => files),
          ...[settings.autosign_file, settings.autoreject_file, settings.external_auth.get('file')?.get('^filename')],
          ...[settings.gitfs_privkey, settings.git_pillar_privkey],
          ...privateKeysIn([settings.gitfs_remotes, settings.ext_pillar] as Value),
        ];
  const config = [settings.config_dir, join(settings.config_dir, 'master'), join(settings.config_dir, 'master.d')];
  return [...config, ...named].filter((path): path is string => typeof path === 'string' && path.startsWith('/'));
}

/** Whether an entry may stand for an account of this machine. A directory checks its own users' passwords. */
export function checksLocalPasswords({ external_auth }: MasterSettings): boolean {
  const isIn = (file: string, name: string): boolean => `\n${readFileSync(file, 'utf8')}`.includes(`\n${name}:`);
  return [...(external_auth.get('pam')?.keys() ?? [])]
    .map(str)
    .some((key) =>
      key.endsWith('%') ? isIn('/etc/group', key.slice(0, -1)) : key === '*' || isIn('/etc/passwd', key),
    );
}

function faultsOfMaster(settings: MasterSettings): (string | false)[] {
  const gpgHome = settings.gpg_keydir ?? join(settings.config_dir, 'gpgkeys');
  return [
    isClosed(gpgHome) && `It may not read ${gpgHome}. Make a copy that it owns, and name that in 'gpg_keydir'.`,
    checksLocalPasswords(settings) &&
      existsSync('/etc/shadow') &&
      isClosed('/etc/shadow') &&
      'PAM cannot check local passwords. Where the group shadow may read them, `saltern service install master` adds it.',
    settings.publisher_acl.size > 0 &&
      spawnSync('setfacl', ['--version']).error !== undefined &&
      'publisher_acl needs the program setfacl. Install the package acl.',
  ];
}

/** What works as root and would not as this process's user is named at the start, and not when it is first needed. */
export function assertHasRights(role: 'master' | 'api', settings: MasterSettings, user: string): void {
  const closed = pathsReadBy(role, settings).filter(isClosed);
  const outermost = closed.filter((path) => !closed.some((other) => path.startsWith(`${other}/`)));
  const cure = (): string =>
    `Let the group ${outputOf('id', '-gn', '--', user)} read it and enter the folders above it.`;
  const faults = [
    ...[...new Set(outermost)].map((path) => `It may not read ${path}. ${cure()}`),
    ...(role === 'master' ? faultsOfMaster(settings) : []),
  ].filter(Boolean);
  if (faults.length === 0) return;
  const optOut = `To run it as root instead: saltern service install ${role} --user root`;
  throw new UserError([`The ${role} cannot work as the user ${user}:`, ...faults, optOut].join('\n  '));
}
