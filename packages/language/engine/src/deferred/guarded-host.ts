import { ArgumentError } from '@saltern/arguments';
import type { Host } from '@saltern/host';

/** A shorter text turns up by chance in paths and options. */
const SHORTEST_SECRET = 6;

/** A host that starts no program with one of a state's secrets among its arguments, which every user can read. */
export function hostKeeping(host: Host, secrets: () => readonly string[]): Host {
  const { commands } = host;
  const showsSecret = (argv: readonly string[]): boolean =>
    secrets().some((secret) => secret.length >= SHORTEST_SECRET && argv.join(' ').includes(secret));
  function checked(argv: readonly string[]): readonly string[] {
    if (!showsSecret(argv)) return argv;
    // Of this class, so that an `onlyif` fails its state and does not count as false.
    throw new ArgumentError(
      `Every user could read a sealed value among the arguments of '${argv[0]}', so it was not started`,
      [],
      'Hand the value over by `env`, `stdin` or a private file.',
    );
  }
  return {
    ...host,
    showsSecret,
    commands: {
      which: (program) => commands.which(program),
      query: async (argv, options) => commands.query(checked(argv), options),
      run: async (argv, options) => commands.run(checked(argv), options),
      launch: async (argv, options) => commands.launch(checked(argv), options),
    },
  };
}
