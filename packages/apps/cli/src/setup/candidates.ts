import { basename } from 'node:path';
import { MasterSocket } from '@saltern/client';
import { loadMasterConfig, silentLog } from '@saltern/config';
import { loadMaster } from '@saltern/master';
import { createBuiltInCatalog } from '@saltern/runtime';
import { loadSshCaller } from '@saltern/ssh';
import type { Command, Option } from 'commander';
import { callCommand } from '../call/flags.ts';
import type { CommandTable } from '../command-table.ts';
import { copyCommand } from '../copy/run.ts';
import { keyCommand } from '../key/run.ts';
import { OUTPUTTERS } from '../output/printer.ts';
import { writeOut } from '../output/streams.ts';
import { runnerCommand, STREAMING_RUNNERS } from '../runner/run.ts';
import { saltCommand } from '../salt/flags.ts';
import { sshCommand } from '../ssh/flags.ts';

type Source = (typed: string, configDir: string | undefined) => Promise<readonly string[]>;

const minionsWith =
  (...statuses: string[]): Source =>
  async (_typed, configDir) => {
    const keys = await new MasterSocket(loadMasterConfig({ configDir }).settings.sock_dir).collect('listKeys', {});
    return keys.filter(({ status }) => statuses.length === 0 || statuses.includes(status)).map(({ minion }) => minion);
  };

const functions: Source = async (typed) => {
  const catalog = createBuiltInCatalog();
  const subjects = (await catalog.moduleNames()).filter((name) => name.startsWith(typed.split('.')[0] as string));
  const modules = await Promise.all(subjects.map((name) => catalog.module(name)));
  return subjects.flatMap((subject, index) =>
    Object.keys(modules[index]?.functions ?? {}).map((name) => `${subject}.${name}`),
  );
};

const rosterIds: Source = async (_typed, configDir) => {
  const roster = await (await loadSshCaller()).Roster.read(loadMasterConfig({ configDir }), silentLog);
  return roster.select({ target: '*', targetType: 'glob' }).map(({ id }) => id);
};

const runners: Source = async () => [...(await loadMaster()).RUNNERS.keys(), ...Object.keys(STREAMING_RUNNERS)];

const COMMANDS = new Map<string, { flags(): Command; operands: Source[] }>([
  ['salt', { flags: saltCommand, operands: [minionsWith('accepted'), functions] }],
  ['call', { flags: callCommand, operands: [functions] }],
  ['cp', { flags: copyCommand, operands: [minionsWith('accepted')] }],
  ['ssh', { flags: sshCommand, operands: [rosterIds, functions] }],
  ['key', { flags: keyCommand, operands: [] }],
  ['run', { flags: runnerCommand, operands: [runners] }],
]);

const FLAG_VALUES = new Map<string | undefined, Source>([
  ['--out', async () => [...OUTPUTTERS.keys()]],
  ...['--accept', '--reject'].map((flag) => [flag, minionsWith('pending')] as const),
  ...['--delete', '--finger', '--print'].map((flag) => [flag, minionsWith()] as const),
]);

async function candidates(
  [program = '', ...words]: string[],
  typed: string,
  commands: CommandTable,
): Promise<readonly string[]> {
  if (program === 'saltern') {
    return words.length > 0
      ? candidates(words, typed, commands)
      : Object.keys(commands).filter((name) => commands[name]?.summary);
  }
  const command = COMMANDS.get(program.replace(/^salt-/, ''));
  if (!command) return [];
  const { options } = command.flags();
  if (typed.startsWith('-')) return options.flatMap(({ long, hidden }) => (long && !hidden ? long : []));

  let awaited: Option | undefined;
  let configDir: string | undefined;
  let operands = 0;
  // bash makes three words of `--out=json`.
  for (const word of words.filter((each) => each !== '=')) {
    if (awaited?.short === '-c') configDir = word;
    if (!awaited && !word.startsWith('-')) operands++;
    awaited = awaited
      ? undefined
      : options.find(({ short, long, required }) => required && (short === word || long === word));
  }
  const source = awaited ? FLAG_VALUES.get(awaited.long) : command.operands[operands];
  return awaited?.argChoices ?? (await source?.(typed, configDir)) ?? [];
}

/** Gets the words of a command line up to the cursor, and prints what the last may become. */
export async function complete([program = '', ...words]: string[], commands: CommandTable): Promise<number> {
  const typed = words.pop() ?? '';
  const found = (await candidates([basename(program), ...words], typed, commands)).filter((word) =>
    word.startsWith(typed),
  );
  writeOut(
    found
      .sort()
      .map((word) => `${word}\n`)
      .join(''),
  );
  return found.length > 0 ? 0 : 1;
}
