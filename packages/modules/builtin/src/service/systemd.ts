import { type Context, complaintOf, perform, type ReadContext, step } from '@saltern/kit';
import { splitWords, UserError } from '@saltern/values';
import type { BootSetting, ServiceManager } from './manager.ts';
import { readFileState, systemctlFor, table, unitFileState, unitOf, unitProperties } from './units.ts';

const RUNNING = ['active', 'reloading', 'refreshing'];

const nameOf = (unit: string): string => unit.replace(/\.service$/, '');

/** From the table of `is-enabled` in systemctl(1). A unit that is enabled only under /run does not start at boot. */
function bootSettingOf(state: string): BootSetting {
  if (['enabled', 'indirect'].includes(state)) return 'enabled';
  return ['static', 'alias', 'generated', 'transient'].includes(state) ? 'static' : 'disabled';
}

/** The units that one of the keys of an [Install] section names, in the output of `systemctl cat`. */
const installedWith = (unitText: string, keys: string): string[] =>
  [...unitText.matchAll(new RegExp(`^\\s*(?:${keys})\\s*=(.*)$`, 'gm'))].flatMap(([, units = '']) => splitWords(units));

export const RELOAD_UNITS = step.run(['systemctl', 'daemon-reload'], {
  failure: 'Problem performing systemctl daemon-reload',
});

/** With `root`, for the unit files of another system that is mounted there. */
export function openSystemd(context: ReadContext, offline = false, root?: string): ServiceManager {
  const [reader, program] = [context.host.commands, systemctlFor(root)];
  const fileState = (unit: string) => (root ? readFileState(reader, unit, root) : unitFileState(context, unit));
  const shown = async (name: string): Promise<ReadonlyMap<string, string>> => {
    if (offline) return new Map();
    // systemd refuses to show a template, of which only instances run.
    return /@\.\w+$/.test(unitOf(name)) ? new Map([['LoadState', 'not-found']]) : unitProperties(context, unitOf(name));
  };
  const property = async (name: string, key: string): Promise<string> => (await shown(name)).get(key) ?? '';
  const isRunning = async (name: string): Promise<boolean> => RUNNING.includes(await property(name, 'ActiveState'));

  /** `sshd` on Debian is an alias, which can be neither enabled nor disabled under that name. */
  async function resolve(name: string): Promise<{ readonly unit: string; readonly state: string }> {
    const state = await fileState(unitOf(name));
    const unit = state === 'alias' && (await property(name, 'Id'));
    return unit ? { unit, state: await fileState(unit) } : { unit: unitOf(name), state };
  }

  /** `indirect` says neither yes nor no: the unit stands for those of its `Also=`, or just has a second name. */
  async function indirectSetting(unit: string): Promise<BootSetting> {
    const { status, stdout } = await reader.query([...program, 'cat', unit]);
    if (status !== 0 || stdout === '') return 'enabled';
    if (installedWith(stdout, 'WantedBy|RequiredBy|UpheldBy').length > 0) return 'disabled';
    const states = await Promise.all(installedWith(stdout, 'Also').map(fileState));
    return states.includes('enabled') ? 'enabled' : states.includes('disabled') ? 'disabled' : 'static';
  }

  async function systemctl({ host }: Context, words: string[]): Promise<void> {
    const result = await host.commands.run([...program, ...words]);
    if (result.status !== 0) throw new UserError(complaintOf(result));
  }

  return {
    offline,
    masking: true,
    // A unit whose file has been removed runs on, and can be stopped.
    isAvailable: async (name) =>
      (await fileState(unitOf(name))) !== '' ||
      (!offline && ((await property(name, 'LoadState')) !== 'not-found' || (await isRunning(name)))),
    isRunning,
    isStarting: async (name) => (await property(name, 'ActiveState')) === 'activating',
    isOutdated: async (name) => (await property(name, 'NeedDaemonReload')) === 'yes',
    listRunning: async () =>
      (await table(reader, [...program, 'list-units', '--plain'])).flatMap(([unit = '', , state = '']) =>
        RUNNING.includes(state) ? nameOf(unit) : [],
      ),
    async endedWell(name) {
      const unit = await shown(name);
      // One that would stay active has not run, as when a condition of it fails.
      return (
        unit.get('Type') === 'oneshot' && unit.get('Result') === 'success' && unit.get('RemainAfterExit') !== 'yes'
      );
    },
    async currentRun(name) {
      const unit = await shown(name);
      const id = unit.get('InvocationID');
      const isBetweenRuns = /^(de)?activating$/.test(unit.get('ActiveState') ?? '');
      if (!id || !Number(unit.get('MainPID'))) return isBetweenRuns ? { reportsReady: false } : undefined;
      return { id, reportsReady: /^(notify|dbus)/.test(unit.get('Type') ?? '') };
    },
    async bootSetting(name) {
      const { unit, state } = await resolve(name);
      return state === 'indirect' ? indirectSetting(unit) : bootSettingOf(state);
    },
    async list() {
      const settingOf = (state: string) => (state.startsWith('masked') ? 'masked' : bootSettingOf(state));
      const rows = await table(reader, [...program, 'list-unit-files']);
      return new Map(rows.map(([unit = '', state = '']) => [nameOf(unit), settingOf(state)]));
    },
    async control(applying, action, name, noBlock) {
      // An earlier state may just have written the unit file, which systemd does not notice by itself.
      const unit = await shown(name);
      const isStale = unit.get('NeedDaemonReload') === 'yes' || unit.get('LoadState') !== 'loaded';
      await perform(applying, [isStale && RELOAD_UNITS]);
      await systemctl(applying, [...(noBlock ? ['--no-block'] : []), action, unitOf(name)]);
      return true;
    },
    setEnabled: async (applying, name, enabled) =>
      systemctl(applying, [enabled ? 'enable' : 'disable', (await resolve(name)).unit]),
  };
}
