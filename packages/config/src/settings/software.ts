import { kind } from './kinds.ts';
import { setting } from './setting.ts';

/** What commands, packages and services read. */
export const softwareSettings = {
  providers: setting(
    kind.mapping,
    new Map(),
    'Overrides the choice of a tool: `pkg: aptpkg` or `yumpkg`; `service: systemd` or `debian_service`.',
  ),
  pkg_lock_timeout: setting(kind.seconds, 300, "How long to wait for another process's package lock."),
};
