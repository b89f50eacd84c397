import type { CommandRunner, ReadOnlyHost } from '@saltern/kit';
import { complaintOf, linesOf, queryOrFail, runOrFail } from '@saltern/kit';
import { splitWords, UserError } from '@saltern/values';
import type { BootSetting, Masking, ServiceManager } from './manager.ts';

const UNIT_TYPE = /\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/;
const RUNNING = ['active', 'reloading', 'refreshing'];

const unitOf = (name: string): string => (UNIT_TYPE.test(name) ? name : `${name}.service`);
const nameOf = (unit: string): string => unit.replace(/\.service$/, '');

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
    // The root file system's unit is `-.mount`.
    '--',
    unitOf(name),
  ]);
  return new Map(linesOf(output).map((line) => [line.slice(0, line.indexOf('=')), line.slice(line.indexOf('=') + 1)]));
}

/** The units that one of the keys of an [Install] section names, in the output of `systemctl cat`. */
const installedWith = (unitText: string, keys: string): string[] =>
  Array.from(unitText.matchAll(new RegExp(`^\\s*(?:${keys})\\s*=(.*)$`, 'gm')), ([, units = '']) =>
    splitWords(units),
  ).flat();

export async function reloadUnits(commands: CommandRunner): Promise<void> {
  await runOrFail(commands, ['systemctl', 'daemon-reload'], { failure: 'Problem performing systemctl daemon-reload' });
}

const systemctlFor = (root: string): string[] => ['systemctl', ...(root ? [`--root=${root}`] : [])];

function systemdMasking({ files }: ReadOnlyHost, root: string): Masking {
  return {
    isMasked(name, runtime) {
      const path = `${root}${runtime ? '/run' : '/etc'}/systemd/system/${unitOf(name)}`;
      return files.linkStatus(path)?.kind === 'symlink' && files.linkTarget(path) === '/dev/null';
    },
    async setMasked(commands, name, masked, runtime) {
      const verb = masked ? 'mask' : 'unmask';
      const failure = `Failed to ${verb} service '${name}'`;
      await runOrFail(commands, [...systemctlFor(root), verb, ...(runtime ? ['--runtime'] : []), unitOf(name)], {
        failure,
      });
    },
  };
}

/** With `root`, for the unit files of another system that is mounted there. */
export function openSystemd(host: ReadOnlyHost, offline = false, root = ''): ServiceManager {
  const program = systemctlFor(root);

  /** Empty when there is no such file, for which older versions print nothing and newer ones `not-found`. */
  async function fileState(unit: string): Promise<string> {
    const { stdout } = await host.commands.query([...program, 'is-enabled', unit]);
    return stdout.trim().replace('not-found', '');
  }

  /** `sshd` on Debian is an alias, which can be neither enabled nor disabled under that name. */
  async function resolve(name: string): Promise<{ readonly unit: string; readonly state: string }> {
    const state = await fileState(unitOf(name));
    const unit = state === 'alias' && !offline ? (await showUnit(host, name, ['Id'])).get('Id') : undefined;
    return unit === undefined ? { unit: unitOf(name), state } : { unit, state: await fileState(unit) };
  }

  /** `indirect` says neither yes nor no: the unit stands for those of its `Also=`, or just has a second name. */
  async function indirectSetting(unit: string): Promise<BootSetting> {
    const { status, stdout } = await host.commands.query([...program, 'cat', unit]);
    if (status !== 0 || stdout === '') return 'enabled';
    if (installedWith(stdout, 'WantedBy|RequiredBy|UpheldBy').length > 0) return 'disabled';
    const states = await Promise.all(installedWith(stdout, 'Also').map(fileState));
    return states.includes('enabled') ? 'enabled' : states.includes('disabled') ? 'disabled' : 'static';
  }

  const activeState = async (name: string): Promise<string> =>
    (await showUnit(host, name, ['ActiveState'])).get('ActiveState') ?? '';

  async function table(...words: string[]): Promise<string[][]> {
    const output = await queryOrFail(host.commands, [...program, ...words, '--no-legend', '--no-pager', '--full']);
    return linesOf(output).map((line) => line.trim().split(/\s+/));
  }

  async function systemctl(commands: CommandRunner, words: string[]): Promise<void> {
    const result = await commands.run([...program, ...words]);
    if (result.status !== 0) throw new UserError(complaintOf(result));
  }

  return {
    offline,
    masking: systemdMasking(host, root),
    async isAvailable(name) {
      if ((await fileState(unitOf(name))) !== '') return true;
      return !offline && (await showUnit(host, name, ['LoadState'])).get('LoadState') !== 'not-found';
    },
    isRunning: async (name) => RUNNING.includes(await activeState(name)),
    isStarting: async (name) => !offline && (await activeState(name)) === 'activating',
    listRunning: async () =>
      (await table('list-units', '--plain')).flatMap(([unit = '', , state = '']) =>
        RUNNING.includes(state) ? nameOf(unit) : [],
      ),
    async endedWell(name) {
      const shown = offline ? undefined : await showUnit(host, name, ['Type', 'Result']);
      return shown?.get('Type') === 'oneshot' && shown.get('Result') === 'success';
    },
    async currentRun(name) {
      const shown = offline ? undefined : await showUnit(host, name, ['InvocationID', 'MainPID', 'Type']);
      const id = shown?.get('InvocationID');
      if (!id || !Number(shown?.get('MainPID'))) return undefined;
      return { id, reportsReady: /^(notify|dbus)/.test(shown?.get('Type') ?? '') };
    },
    isOutdated: async (name) =>
      !offline && (await showUnit(host, name, ['NeedDaemonReload'])).get('NeedDaemonReload') === 'yes',
    async bootSetting(name) {
      const { unit, state } = await resolve(name);
      return state === 'indirect' ? indirectSetting(unit) : bootSettingOf(state);
    },
    list: async () =>
      new Map(
        (await table('list-unit-files')).map(([unit = '', state = '']) => [
          nameOf(unit),
          state.startsWith('masked') ? 'masked' : bootSettingOf(state),
        ]),
      ),
    async control(commands, action, name, noBlock) {
      // An earlier state may just have written the unit file, which systemd does not notice by itself.
      const shown = await showUnit(host, name, ['LoadState', 'NeedDaemonReload']);
      if (shown.get('NeedDaemonReload') === 'yes' || shown.get('LoadState') !== 'loaded') await reloadUnits(commands);
      await systemctl(commands, [...(noBlock ? ['--no-block'] : []), action, unitOf(name)]);
      return true;
    },
    setEnabled: async (commands, name, enabled) =>
      systemctl(commands, [enabled ? 'enable' : 'disable', (await resolve(name)).unit]),
  };
}
