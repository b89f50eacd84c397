import type { EventEmitter } from 'node:events';
import { machine, release, type } from 'node:os';
import {
  type ConfigSource,
  createLogger,
  LOG_LEVELS,
  type Logger,
  type LogLevel,
  type MasterConfig,
  type MinionConfig,
  reportOfVersions,
  SALT_VERSION,
  SALTERN_VERSION,
  versionsWith,
} from '@saltern/config';
import type { LooseRecord } from '@saltern/values';
import { Command, InvalidArgumentError, Option } from 'commander';
import { writeError } from '../output/streams.ts';
import { CommandEnded } from './command-ended.ts';
import { applySaltfile, sectionOf } from './saltfile.ts';

export interface CommonFlags {
  readonly configDir?: string;
  readonly logLevel?: LogLevel;
  readonly logFormat?: 'text' | 'json';
  readonly logFile?: string;
  readonly logFileLevel?: LogLevel;
  /** What a Saltfile says that is no flag. */
  readonly further?: ConfigSource['further'];
}

const USAGE_ERROR = 2;

export const ONE_DOC_AT_A_TIME = 'error: You can only get documentation for one method at one time';

function reportVersions(): never {
  const versions = versionsWith({ machine: machine(), release: release(), system: type() });
  throw new CommandEnded(0, `${reportOfVersions(versions)}\n`);
}

/** A command with `-c`, `-l`, `--log-format`, `--version` and `--help`. Parse it with `parseCommand`. */
export function createCommand(name: string, description: string): Command {
  const output: string[] = [];
  const command = new Command(name)
    .description(description)
    .version(`${name} ${SALT_VERSION} (Saltern ${SALTERN_VERSION})`, '--version', 'Show the version')
    .option('-V, --versions-report', 'Show the versions of Saltern and of what it runs on', reportVersions)
    .helpOption('-h, --help', 'Show this help')
    .option('-c, --config-dir <folder>', 'Read the config from this folder, not SALT_CONFIG_DIR or /etc/salt')
    .addOption(new Option('-l, --log-level <level>', 'What to log to standard error').choices(LOG_LEVELS))
    .addOption(new Option('--log-format <format>', 'Log lines for people, or JSON').choices(['text', 'json']))
    .option('--log-file <file>', 'Log to this file too')
    .addOption(new Option('--log-file-level <level>', 'What to log to that file').choices(LOG_LEVELS))
    .allowExcessArguments(false)
    .configureOutput({
      writeOut: (text) => output.push(text),
      writeErr: writeError,
      outputError: (text, write) => write(`${name}: ${text}`),
    })
    .exitOverride(({ exitCode }) => {
      throw new CommandEnded(exitCode === 0 ? 0 : USAGE_ERROR, output.join(''));
    });
  return sectionOf(command)
    ? command.option(
        '--saltfile <file>',
        "Take flags from this file, not from SALT_SALTFILE, ./Saltfile or ~/.salt/Saltfile; '' reads none. A " +
          'Saltfile that another user can change is refused unless you name it',
      )
    : command;
}

/** Flags may stand anywhere among the operands, until `--`. Help and usage errors end the command from here. */
export function parseCommand<Flags extends CommonFlags>(
  command: Command,
  argv: readonly string[],
): { flags: Flags; operands: string[] } {
  command.parse(argv, { from: 'user' });
  const further = applySaltfile(command);
  return { flags: Object.assign(command.opts(), further && { further }) as Flags, operands: command.args };
}

/** Gives a flag another spelling, which the help leaves out. `flags` is as for `option`, `name` the flag's key. */
export function addSpelling(command: Command, flags: string, name: string): Command {
  const spelling = new Option(flags).hideHelp();
  const original = command.options.find((option) => option.attributeName() === name) as Option;
  // Commander's types leave out that a command is an emitter.
  const events = command as Command & EventEmitter;
  return command
    .addOption(spelling)
    .on(`option:${spelling.name()}`, (value) => events.emit(`option:${original.name()}`, value));
}

export function wholeNumber(text: string): number {
  if (!/^-?\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** For a flag that may be repeated. */
export const collect = (text: string, earlier: readonly string[] = []): string[] => [...earlier, text];

/** What to pass to `loadMinionConfig` or `loadMasterConfig`. An override that is `undefined` overrides nothing. */
export const configSource = (flags: CommonFlags, overrides: LooseRecord = {}): ConfigSource => ({
  configDir: flags.configDir,
  further: flags.further,
  overrides: {
    log_level: flags.logLevel,
    log_format: flags.logFormat,
    log_level_logfile: flags.logFileLevel,
    ...overrides,
  },
});

/** A command's log, on standard error and in a file if one is named. It begins with the config's warnings. */
export function openLog(
  { settings, warnings }: MinionConfig | MasterConfig,
  path?: string,
  warnAs: 'warn' | 'info' = 'warn',
): Logger {
  const file = path === undefined ? undefined : { path, level: settings.log_level_logfile ?? settings.log_level };
  const log = createLogger({ level: settings.log_level, format: settings.log_format, file });
  for (const warning of warnings) log[warnAs](warning);
  return log;
}

/** For the commands beside a master. The daemon has warned of their config once, and they need not at every call. */
export const openOperatorLog = (config: MasterConfig, flags: CommonFlags): Logger =>
  openLog(config, flags.logFile, 'info');
