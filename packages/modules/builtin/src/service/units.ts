import { type CommandReader, defineFact, linesOf, queryOrFail, type StateIdentity, wordsByLine } from '@saltern/kit';

const UNIT_TYPE = /\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/;
const NEEDED = 'Id,Names,LoadState,ActiveState,NeedDaemonReload,Type,RemainAfterExit,Result,InvocationID,MainPID';

export const unitOf = (name: string): string => (UNIT_TYPE.test(name) ? name : `${name}.service`);
export const systemctlFor = (root?: string): string[] => ['systemctl', ...(root ? [`--root=${root}`] : [])];

/** Only a plain name is read ahead: a template such as `getty@` would fail the command, and a pattern widen it. */
const unitOfState = ({ module, name }: StateIdentity): string | undefined =>
  module === 'service' && /^\w[\w.-]*(@\w[\w.-]*)?$/.test(name) ? unitOf(name) : undefined;

const propertiesIn = (text: string): Map<string, string> =>
  new Map(linesOf(text).map((line) => [line.slice(0, line.indexOf('=')), line.slice(line.indexOf('=') + 1)]));

/** The `--` is for the root file system's unit, which is `-.mount`. */
const show = (commands: CommandReader, options: string[], units: readonly string[]): Promise<string> =>
  queryOrFail(commands, ['systemctl', 'show', ...options, '--', ...units]);

export const allProperties = async (commands: CommandReader, unit: string): Promise<Map<string, string>> =>
  propertiesIn(await show(commands, [], [unit]));

export const unitProperties = defineFact({
  keyOf: unitOfState,
  read: async ({ host }, unit: string) => propertiesIn(await show(host.commands, [`--property=${NEEDED}`], [unit])),
  async readMany({ host }, units) {
    const all = (await show(host.commands, [`--property=${NEEDED}`], units)).split('\n\n').map(propertiesIn);
    return new Map(all.flatMap((one) => (one.get('Names')?.split(' ') ?? []).map((name) => [name, one] as const)));
  },
});

export const table = async (commands: CommandReader, argv: readonly string[]): Promise<string[][]> =>
  wordsByLine(await queryOrFail(commands, [...argv, '--no-legend', '--no-pager', '--full']));

/** Empty when there is no such file, for which older versions print nothing and newer ones `not-found`. */
export const readFileState = async (commands: CommandReader, unit: string, root?: string): Promise<string> =>
  (await commands.query([...systemctlFor(root), 'is-enabled', unit])).stdout.trim().replace('not-found', '');

/**
 * `show` has a `UnitFileState`, but systemd remembers that until it is reloaded. The listing reads the disk, though
 * it lacks instances, and calls an init script `generated` where `is-enabled` looks at its links.
 */
export const unitFileState = defineFact({
  keyOf: unitOfState,
  read: ({ host }, unit: string) => readFileState(host.commands, unit),
  async readMany({ host }, units) {
    const rows = await table(host.commands, ['systemctl', 'list-unit-files', ...units]);
    const plain = rows.filter(([, state = '']) => ['enabled', 'disabled', 'static', 'masked'].includes(state));
    return new Map(plain.map(([unit = '', state = '']) => [unit, state]));
  },
});
