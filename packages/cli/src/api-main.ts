import './tune-zod.ts';
import { runToEnd } from './run-to-end.ts';

export const main = (command: string, _argv: string[]): Promise<void> => runToEnd(command, async () => 1);
