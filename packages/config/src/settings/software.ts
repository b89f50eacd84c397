import { kind } from './kinds.ts';

/** What commands, packages and services read. */
export const softwareSettings = {
  providers: kind.mapping
    .default(new Map())
    .describe('Overrides the choice of a tool: `pkg: aptpkg` or `yumpkg`; `service: systemd` or `debian_service`.'),
  pkg_lock_timeout: kind.seconds.default(300).describe("How long to wait for another process's package lock."),
};
