import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The `saltern` of this very installation, whichever name or link this process was started by. */
export const salternPath = (): string => join(dirname(realpathSync(process.argv[1] as string)), 'saltern');

export const ownCommand = (name: string): string[] => [process.execPath, salternPath(), name];
