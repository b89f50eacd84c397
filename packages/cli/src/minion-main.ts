// What runs on every host has a bundle without the master's code and settings.
import './tune-zod.ts';
import { minionCommands } from './minion-commands.ts';
import { runToEnd } from './run-to-end.ts';

export const main = (command: string, argv: string[], name: keyof typeof minionCommands): Promise<void> =>
  runToEnd(command, async () => (await minionCommands[name].load()).run(argv));
