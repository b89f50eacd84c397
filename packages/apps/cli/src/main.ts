// First, since a schema reads the setting when it is made.
import './tune-zod.ts';
import { SALT_VERSION, SALTERN_VERSION } from '@saltern/config';
import { didYouMean, UserError } from '@saltern/values';
import { COMMANDS } from './commands.ts';
import { writeError, writeOut } from './output/streams.ts';
import { runToEnd } from './run-to-end.ts';

function usage(): string {
  // An entry without a summary is one that Saltern starts for itself.
  const shown = Object.entries(COMMANDS).filter(([, { summary }]) => summary !== '');
  const width = Math.max(...shown.map(([name]) => name.length));
  const lines = shown.map(([name, { summary }]) => `  ${name.padEnd(width)}  ${summary}\n`).join('');
  return `Usage: saltern <command> [options]\n\nCommands:\n${lines}\n"saltern <command> --help" lists its options.\n`;
}

async function runNamed(name: string, argv: string[]): Promise<number> {
  const entry = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (entry) return (await entry.load()).run(argv);
  const hint = didYouMean(name, Object.keys(COMMANDS)) ?? '"saltern --help" lists the commands.';
  throw new UserError(`'${name}' is not a command`, { hint });
}

async function dispatch(command: string, argv: string[]): Promise<number> {
  if (command !== 'saltern') return runNamed(command.replace(/^salt-/, ''), argv);
  const [first, ...rest] = argv;
  if (first === undefined) {
    writeError(usage());
    return 2;
  }
  if (first === '--version') writeOut(`saltern ${SALTERN_VERSION} (Salt ${SALT_VERSION})\n`);
  else if (['-h', '--help', 'help'].includes(first)) writeOut(usage());
  else return runNamed(first.replace(/^salt-/, ''), rest);
  return 0;
}

/** Runs the command that a launcher is named for. */
export const main = (command: string, argv: string[]): Promise<void> =>
  runToEnd(command, () => dispatch(command, argv));
