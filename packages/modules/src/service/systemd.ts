import { UserError } from '@saltern/data';
import type { CommandRunner, ReadOnlyHost } from '@saltern/engine';
import { complaintOf, linesOf, queryOrFail, runOrFail } from '../host/checked-commands.ts';
import type { BootSetting, Masking, ServiceManager } from './manager.ts';

const UNIT_TYPE = /\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/;
const RUNNING = ['active', 'reloading', 'refreshing'];

const unitOf = (name: string): string => (UNIT_TYPE.test(name) ? name : `${name}.service`);

/** From the table of `is-enabled` in systemctl(1). A unit that is enabled only under /run does not start at boot. */
function bootSettingOf(state: string): BootSetting {
  if (['enabled', 'indirect'].includes(state)) return 'enabled';
  return ['static', 'alias', 'generated', 'transient'].includes(state) ? 'static' : 'disabled';
}

/** `Key=value` lines of `systemctl show`. */
export async function showUnit(
  { commands }: ReadOnlyHost,
  name: string,
  keys: string[] = [],
): Promise<Map<string, string>> {
  const output = await queryOrFail(commands, [
    'systemctl',
    'show',
    ...keys.map((key) => `--property=${key}`),
    unitOf(name),
  ]);
  return new Map(linesOf(output).map((line) => [line.slice(0, line.indexOf('=')), line.slice(line.indexOf('=') + 1)]));
}

export async function reloadUnits(commands: CommandRunner): Promise<void> {
  await runOrFail(commands, ['systemctl', 'daemon-reload'], { failure: 'Problem performing systemctl daemon-reload' });
}

export function systemdMasking({ files }: ReadOnlyHost): Masking {
  return {
    isMasked(name, runtime) {
      const path = `${runtime ? '/run' : '/etc'}/systemd/system/${unitOf(name)}`;
      return files.linkStatus(path)?.kind === 'symlink' && files.linkTarget(path) === '/dev/null';
    },
    async setMasked(commands, name, masked, runtime) {
      const verb = masked ? 'mask' : 'unmask';
      const failure = `Failed to ${verb} service '${name}'`;
      await runOrFail(commands, ['systemctl', verb, ...(runtime ? ['--runtime'] : []), unitOf(name)], { failure });
    },
  };
}

export function openSystemd(host: ReadOnlyHost, offline = false): ServiceManager {
  /** Empty when there is no such file, for which older versions print nothing and newer ones `not-found`. */
  async function fileState(unit: string): Promise<string> {
    const { stdout } = await host.commands.query(['systemctl', 'is-enabled', unit]);
    return stdout.trim().replace('not-found', '');
  }

  /** `sshd` on Debian is an alias, which can be neither enabled nor disabled under that name. */
  async function resolve(name: string): Promise<{ readonly unit: string; readonly state: string }> {
    const state = await fileState(unitOf(name));
    const unit = state === 'alias' && !offline ? (await showUnit(host, name, ['Id'])).get('Id') : undefined;
    return unit === undefined ? { unit: unitOf(name), state } : { unit, state: await fileState(unit) };
  }

  async function systemctl(commands: CommandRunner, words: string[]): Promise<void> {
    const result = await commands.run(['systemctl', ...words]);
    if (result.status !== 0) throw new UserError(complaintOf(result));
  }

  return {
    offline,
    masking: systemdMasking(host),
    async isAvailable(name) {
      if ((await fileState(unitOf(name))) !== '') return true;
      return !offline && (await showUnit(host, name, ['LoadState'])).get('LoadState') !== 'not-found';
    },
    isRunning: async (name) => RUNNING.includes((await showUnit(host, name, ['ActiveState'])).get('ActiveState') ?? ''),
    async endedWell(name) {
      const shown = offline ? undefined : await showUnit(host, name, ['Type', 'Result']);
      return shown?.get('Type') === 'oneshot' && shown.get('Result') === 'success';
    },
    bootSetting: async (name) => bootSettingOf((await resolve(name)).state),
    async list() {
      const output = await queryOrFail(host.commands, [
        'systemctl',
        'list-unit-files',
        '--no-legend',
        '--no-pager',
        '--full',
      ]);
      return new Map(
        linesOf(output).map((line) => {
          const [unit = '', state = ''] = line.trim().split(/\s+/);
          return [unit.replace(/\.service$/, ''), state.startsWith('masked') ? 'masked' : bootSettingOf(state)];
        }),
      );
    },
    async control(commands, action, name, noBlock) {
      // An earlier state may just have written the unit file, which systemd does not notice by itself.
      const shown = await showUnit(host, name, ['LoadState', 'NeedDaemonReload']);
      if (shown.get('NeedDaemonReload') === 'yes' || shown.get('LoadState') === 'not-found')
        await reloadUnits(commands);
      await systemctl(commands, [...(noBlock ? ['--no-block'] : []), action, unitOf(name)]);
      return true;
    },
    setEnabled: async (commands, name, enabled) =>
      systemctl(commands, [enabled ? 'enable' : 'disable', (await resolve(name)).unit]),
  };
}
