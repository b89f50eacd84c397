import { LOG_LEVELS } from '../log.ts';
import { kind } from './kinds.ts';

export type Role = 'master' | 'minion';

/** These lie under `root_dir`, even when the config gives them as absolute paths. */
export const ROOTED_PATHS = ['pki_dir', 'cachedir', 'sock_dir', 'data_dir', 'log_file', 'pidfile'] as const;

/** Where a master or a minion keeps things, and what it logs. */
export const processSettings = (role: Role) => ({
  root_dir: kind.text.default('/').describe('The folder under which keys, caches, data, sockets and logs lie.'),
  pki_dir: kind.text.default(`/etc/salt/pki/${role}`).describe("Keys. Saltern's have names of their own."),
  cachedir: kind.text.default(`/var/cache/salt/${role}`).describe('What may be deleted at any time.'),
  sock_dir: kind.text.default(`/var/run/salt/${role}`).describe('Local sockets and locks.'),
  data_dir: kind.text.default(`/var/lib/saltern/${role}`).describe('What must last: jobs and their returns.'),
  pidfile: kind.text.default(`/var/run/salt-${role}.pid`).describe('Where the daemon writes its process id.'),
  log_file: kind.text.default(`/var/log/salt/${role}`).describe("The daemon's log."),
  log_level: kind
    .oneOf(...LOG_LEVELS)
    .default('warning')
    .describe('What is logged to standard error.'),
  log_level_logfile: kind
    .oneOf(...LOG_LEVELS)
    .optional()
    .describe('What is logged to `log_file`; else `log_level`.'),
  log_format: kind.oneOf('text', 'json').default('text').describe('Lines for people, or one JSON object a line.'),
  include: kind.listOf(kind.text).default([]).describe('More config files, as patterns relative to this one.'),
  default_include: kind.text.default(`${role}.d/*.conf`).describe('Config files that are read if they exist.'),
  bus_port: kind.port.default(4507).describe("The master's port. The next one serves its public key."),
  ipv6: kind.flag.default(false).describe('Use IPv6 as well as IPv4.'),
});
