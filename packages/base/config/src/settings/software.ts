import { arg } from '@saltern/arguments';
import { optional, setting, texts } from './setting.ts';

/** What commands, packages and services read. */
export const softwareSettings = {
  providers: setting(
    () => arg.mapping,
    new Map(),
    'Overrides the choice of a tool: `pkg: aptpkg`, `yumpkg` or `zypperpkg`; `service: systemd` or `debian_service`.',
  ),
  cmd_blacklist_glob: optional(
    texts,
    'A job may not run a command whose whole line fits one of these patterns. A grain or pillar key does the same. It binds `cmd` functions that are called as jobs or by `salt-call`, and the commands of `state.single`, `state.high`, `state.low` and `state.template_str`. It does not bind your tree.',
  ),
  cmd_whitelist_glob: optional(
    texts,
    'A job may run only commands that fit one of these patterns. It binds the same jobs as `cmd_blacklist_glob`.',
  ),
  package_report_interval: setting(
    () => arg.seconds,
    30,
    'How often the daemon looks whether packages have changed, to report them to the master; 0 reports none.',
  ),
  pkg_lock_timeout: setting(() => arg.seconds, 300, "How long to wait for another process's package lock."),
};
