// The master renders in other processes, so its own bundle can do without the modules.
import './tune-zod.ts';
import { run } from './fleet/daemons/master.ts';
import { runToEnd } from './run-to-end.ts';

export const main = (command: string, argv: string[]): Promise<void> => runToEnd(command, () => run(argv));
