import { arg } from '@saltern/arguments';
import { optional, setting, texts } from './setting.ts';

/** What commands, packages and services read. */
export const softwareSettings = {
  providers: setting(
    () => arg.mapping,
    new Map(),
    'Overrides the choice of a tool: `pkg: aptpkg`, `yumpkg` or `zypperpkg`; `service: systemd` or `debian_service`.',
  ),
  cmd_blacklist_glob: optional(texts, 'A job may not run a command that fits one of these patterns.'),
  cmd_whitelist_glob: optional(texts, 'A job may run only commands that fit one of these patterns.'),
  package_report_interval: setting(
    () => arg.seconds,
    30,
    'How often the daemon looks whether packages have changed, to report them to the master; 0 reports none.',
  ),
  pkg_lock_timeout: setting(() => arg.seconds, 300, "How long to wait for another process's package lock."),
};
