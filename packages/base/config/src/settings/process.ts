import { arg } from '@saltern/arguments';
import { LOG_LEVELS } from '../log.ts';
import { flag, optional, setting, text, texts } from './setting.ts';

export type Role = 'master' | 'minion';

/** These lie under `root_dir`, even when the config gives them as absolute paths. */
export const ROOTED_PATHS = [
  'pki_dir',
  'cachedir',
  'sock_dir',
  'data_dir',
  'log_file',
  'pidfile',
  'autosign_file',
  'autoreject_file',
  'extension_modules',
] as const;

/** Where a master or a minion keeps things, and what it logs. */
export const processSettings = (role: Role) => ({
  root_dir: setting(text, '/', 'The folder under which keys, caches, data, sockets and logs lie.'),
  user: optional(
    text,
    'The user to run as. A daemon or `salt-call` that root starts gives that user its keys, cache, data, ' +
      'sockets, log and pid file. The user must be able to read the installation.',
  ),
  pki_dir: setting(text, `/etc/salt/pki/${role}`, "Keys. Saltern's have names of their own."),
  cachedir: setting(text, `/var/cache/salt/${role}`, 'What may be deleted at any time.'),
  sock_dir: setting(text, `/var/run/salt/${role}`, 'Local sockets and locks.'),
  data_dir: setting(text, `/var/lib/saltern/${role}`, 'What must last: jobs and their returns.'),
  pidfile: setting(text, `/var/run/salt-${role}.pid`, 'Where the daemon writes its process id.'),
  log_file: setting(
    text,
    `/var/log/salt/${role}`,
    "The daemon's log. When it is renamed or removed, the next line goes to a new file. The sandboxed " +
      'master and API may not make that file, so give logrotate `create`, or reload them afterwards.',
  ),
  log_level: setting(() => arg.oneOf(...LOG_LEVELS), 'warning', 'What is logged to standard error.'),
  log_level_logfile: optional(() => arg.oneOf(...LOG_LEVELS), 'What is logged to `log_file`; else `log_level`.'),
  log_format: setting(
    () => arg.oneOf('text', 'json'),
    'text',
    'Lines for people, or one JSON object a line. That has `level`, `time`, `pid`, `hostname` and `msg`, ' +
      'and a line about one job or minion also has `jid` or `minion`.',
  ),
  include: setting(texts, [], 'More config files, as patterns relative to this one.'),
  default_include: setting(text, `${role}.d/*.conf`, 'Config files that are read if they exist.'),
  bus_port: setting(
    () => arg.port.refine((port) => port !== 65_535, 'must leave room for the next port'),
    4507,
    "The master's port. The next one serves its public key.",
  ),
  ipv6: setting(flag, false, 'Use IPv6 as well as IPv4.'),
});
