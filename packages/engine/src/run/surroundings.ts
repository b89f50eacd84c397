import { str, UserError, type Value } from '@saltern/data';
import type { CommandOptions, Host } from '../host/index.ts';

/** A host whose commands run as this user, unless they name one of their own. */
export function hostRunningAs(host: Host, user: string): Host {
  const { commands } = host;
  const asUser = (options?: CommandOptions): CommandOptions => ({ ...options, user: options?.user ?? user });
  return {
    ...host,
    commands: {
      which: (program) => commands.which(program),
      query: (argv, options) => commands.query(argv, asUser(options)),
      run: (argv, options) => commands.run(argv, asUser(options)),
      launch: (argv, options) => commands.launch(argv, asUser(options)),
    },
  };
}

/** The mask belongs to the whole process, so no other state may be running meanwhile. */
export async function withUmask<T>(written: Value, work: () => Promise<T>): Promise<T> {
  const digits = str(written).replace(/^0o/, '');
  if (!/^0*[0-7]{1,3}$/.test(digits)) throw new UserError(`Invalid umask: '${str(written)}'`);
  const before = process.umask(Number.parseInt(digits, 8));
  try {
    return await work();
  } finally {
    process.umask(before);
  }
}
