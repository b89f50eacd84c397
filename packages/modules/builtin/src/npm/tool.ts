import { resolve } from 'node:path';
import { parseJson } from '@saltern/codecs';
import {
  type CommandOptions,
  complaintOf,
  defineFact,
  operand,
  pathForProgram,
  type ReadContext,
  type Step,
  step,
  textOrNothing,
  variablesArg,
} from '@saltern/kit';
import { isMapping, type Mapping, UserError } from '@saltern/values';
import { gitLoginVariables, loginIn, withoutLogin } from '../git/logins.ts';
import { withGivenLocale } from '../pkg/locale.ts';

export const placeArgs = {
  dir: textOrNothing.describe("The project's folder. Without it, packages are global."),
  user: textOrNothing.describe('The user to run npm as.'),
  env: variablesArg.optional().describe('Environment variables for npm.'),
};

export type Place = Readonly<{ dir?: string; user?: string; env?: CommandOptions['env'] }>;

/** The functions call the user `runas`. */
export function placeOf(context: ReadContext, { dir, user, runas, env }: Place & { runas?: string }): Place {
  return { dir, user: user ?? runas, env: withGivenLocale(context, env) };
}

type Command = [string[], Omit<CommandOptions, 'stdin'>];

/** With `--prefix`, since npm would otherwise climb to any parent folder that looks like a project. */
function npmCommand({ dir, user, env }: Place, words: readonly string[]): Command {
  const quiet = { npm_config_update_notifier: 'false', npm_config_fund: 'false', npm_config_audit: 'false' };
  return [
    ['npm', ...words, dir === undefined ? '--global' : `--prefix=${resolve(dir)}`],
    { user, cwd: dir ?? '/', env: { ...quiet, ...env } },
  ];
}

const answer = defineFact({
  read: ({ host }, command: Command) => host.commands.query(...command),
  identify: JSON.stringify,
});

/** The top-level packages that are installed and, with `specs`, that npm itself finds to match one of them. */
export async function listPackages(
  context: ReadContext,
  place: Place,
  specs: readonly string[] = [],
  depth = 0,
): Promise<Mapping> {
  const result = await answer(context, npmCommand(place, ['ls', '--json', `--depth=${depth}`, ...specs.map(operand)]));
  // Its status is 1 both when nothing matches and when the tree has problems, and it lists what there is all the same.
  const listing = result.stdout.trim().startsWith('{') ? parseJson(result.stdout) : null;
  if (!isMapping(listing)) throw new UserError(`npm ls failed: ${complaintOf(result)}`);
  const dependencies = listing.get('dependencies');
  const listed = isMapping(dependencies) ? [...dependencies] : [];
  return new Map(listed.filter(([, entry]) => isMapping(entry) && entry.has('version')));
}

/** The logins of packages that are URLs, for git and for npm's own downloads. */
function loginVariables(specs: readonly string[]): Record<string, string> {
  const loginsOf = (fromGit: boolean) =>
    specs.flatMap((spec) => (/git\+https?:|\.git(#|$)/.test(spec) === fromGit && loginIn(spec)) || []);
  const own = loginsOf(false).map(({ url, user, password = '' }) => [
    `npm_config_${url.replace(/^\w+:|[^/]*(\?.*)?$/g, '')}:_auth`,
    Buffer.from(`${user}:${password}`).toString('base64'),
  ]);
  return { ...gitLoginVariables(loginsOf(true)), ...Object.fromEntries(own) };
}

/** npm would follow a link that a user planted. */
const changing = (place: Place, words: readonly string[]): Step[] => [
  step.verify(({ host }) => void (place.dir && pathForProgram(host, place.user, resolve(place.dir, 'node_modules')))),
  step.run(...npmCommand(place, words)),
];

export function installing(place: Place, specs: string[], how: { registry?: string; dry_run?: boolean } = {}): Step[] {
  // In the environment, since the address may hold a password.
  const registry = how.registry && { npm_config_registry: how.registry };
  const words = ['install', '--json', ...(how.dry_run ? ['--dry-run'] : []), ...specs.map(withoutLogin).map(operand)];
  return changing({ ...place, env: { ...place.env, ...registry, ...loginVariables(specs) } }, words);
}

export const uninstalling = (place: Place, name: string): Step[] => changing(place, ['uninstall', operand(name)]);

/** Whether the project's package.json is satisfied by what is installed. */
export const isBootstrapped = async (context: ReadContext, place: Place): Promise<boolean> =>
  (await answer(context, npmCommand(place, ['ls', '--all']))).status === 0;
