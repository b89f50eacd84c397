import type { CommandOptions, Host } from '@saltern/host';
import { str, UserError, type Value } from '@saltern/values';
import type { Context } from '../context.ts';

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

/** Only services are asked for their provider at each call. A run has one package manager, and the rest have no choice. */
export function withProvider(context: Context, module: string, provider: Value): Context {
  if (module !== 'service' || typeof provider !== 'string')
    throw new UserError(`The argument "provider" is supported only as a name, in the states of service`);
  return context.derive({ settings: { providers: new Map(context.settings.providers).set(module, provider) } });
}

/** `undefined` for what is no mask in octal. */
export function umaskOf(written: Value): number | undefined {
  const digits = str(written).replace(/^0o/, '');
  return /^0*[0-7]{1,3}$/.test(digits) ? Number.parseInt(digits, 8) : undefined;
}

/** The mask belongs to the whole process, so no other state may be running meanwhile. */
export async function withUmask<T>(written: Value, work: () => Promise<T>): Promise<T> {
  const mask = umaskOf(written);
  if (mask === undefined) throw new UserError(`Invalid umask: '${str(written)}'`);
  const before = process.umask(mask);
  try {
    return await work();
  } finally {
    process.umask(before);
  }
}
