// `salt` needs a fifth of the code and is typed most, so it has a bundle of its own.
import './tune-zod.ts';
import { run } from './fleet/salt/run.ts';
import { runToEnd } from './run-to-end.ts';

export const main = (command: string, argv: string[]): Promise<void> => runToEnd(command, () => run(argv));
