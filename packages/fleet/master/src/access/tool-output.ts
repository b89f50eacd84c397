import { execFile } from 'node:child_process';
import { UserError } from '@saltern/values';

const TIMEOUT_MS = 30_000;

/** What a program prints, or `undefined` if it exits with 1. A secret goes in by `input`, never as an argument. */
export function outputOf(program: string, args: readonly string[], input = ''): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, killSignal: 'SIGKILL', cwd: '/' } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error || error.code === 1) resolve(error ? undefined : stdout);
      else if (error.code === 'ENOENT') reject(new UserError(`The master needs the program ${program} for this`));
      else reject(new UserError(`${program} failed: ${stderr.trim() || (error.signal ?? error.code)}`));
    });
    child.stdin?.on('error', () => {}).end(input);
  });
}
