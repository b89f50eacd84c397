import { type CommandOptions, type ReadOnlyHost, withSystemFolders } from '@saltern/kit';
import type { RunArguments } from './arguments.ts';

type Variables = Record<string, string | undefined>;

const CATEGORIES =
  'CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION';
const C_LOCALE = Object.fromEntries(
  ['LANGUAGE', ...CATEGORIES.split(' ').map((category) => `LC_${category}`)].map((name) => [name, 'C']),
);
const LOGIN_TIMEOUT_MS = 60_000;

/** What the user's profile sets, on which commands such as `rbenv` and `nvm` depend. */
async function loginVariables({ commands }: ReadOnlyHost, user: string, shell: string): Promise<Variables> {
  const options: CommandOptions = { user, env: { LC_ALL: undefined }, timeoutMs: LOGIN_TIMEOUT_MS };
  // The first null byte ends whatever the profile prints.
  const { stdout } = await commands.query([shell, '-l', '-c', 'printf "\\0"; /usr/bin/env -0'], options);
  const pairs = stdout
    .split('\0')
    .slice(1, -1)
    .map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]);
  const { PWD, OLDPWD, SHLVL, _, ...variables } = Object.fromEntries(pairs);
  return { ...variables, PATH: withSystemFolders(variables.PATH) };
}

/** The variables to lay over those that the command runner gives. */
export async function variablesFor(host: ReadOnlyHost, args: RunArguments, shell: string): Promise<Variables> {
  const { env } = host.process;
  const login = args.runas === undefined || args.clean_env ? {} : await loginVariables(host, args.runas, shell);
  const inherits = args.runas === undefined && !args.clean_env;
  const variables: Variables = {
    LC_ALL: inherits ? env.LC_ALL : undefined,
    ...login,
    ...(args.reset_system_locale && C_LOCALE),
    ...args.env,
  };
  if (args.prepend_path === undefined) return variables;
  return { ...variables, PATH: `${args.prepend_path}:${variables.PATH ?? withSystemFolders(env.PATH)}` };
}
