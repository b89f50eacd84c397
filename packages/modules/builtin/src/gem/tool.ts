import {
  arg,
  type CommandOptions,
  complaintOf,
  isFile,
  linesOf,
  operand,
  queryOrFail,
  type ReadContext,
  type Step,
  secret,
  step,
  textOrNothing,
} from '@saltern/kit';
import { urlWithoutLogin } from '@saltern/text';
import { UserError } from '@saltern/values';
import type * as z from 'zod';

export const placeArgs = {
  ruby: textOrNothing.describe('The version of Ruby to use, where RVM or rbenv is installed.'),
  runas: textOrNothing.describe('The user to run gem as.'),
  gem_bin: textOrNothing.describe('The path of gem.'),
};

export const installArgs = {
  version: textOrNothing.describe('A version, or a requirement such as `~> 2.1` or `>= 1, < 3`.'),
  rdoc: arg.flag.default(false).describe('Make the RDoc pages.'),
  ri: arg.flag.default(false).describe('Make the ri pages.'),
  pre_releases: arg.flag.default(false).describe('Allow a pre-release.'),
  proxy: textOrNothing.describe('The URL of an HTTP proxy.'),
  source: textOrNothing.describe('The URL of a further source.'),
};

export type Place = Readonly<{ ruby?: string; runas?: string; user?: string; gem_bin?: string }>;
export type Gem = Readonly<{ argv: readonly string[]; options: Pick<CommandOptions, 'user' | 'env' | 'cwd'> }>;

/** As in Salt, RVM and then rbenv come before the system's Ruby. Text says why there is no gem to run. */
export function findGem({ host }: ReadContext, { ruby, runas, user = runas, gem_bin }: Place): Gem | string {
  const account = user === undefined ? undefined : host.accounts.user(user);
  if (user !== undefined && account === undefined) return `User '${user}' is not available`;
  const options = { user, cwd: '/', env: { LC_ALL: 'C.UTF-8' } };
  const rootOf = (tool: string): string | undefined => {
    const root = account?.uid ? `${account.home}/.${tool}` : `/usr/local/${tool}`;
    return gem_bin === undefined && isFile(host.files, `${root}/bin/${tool}`) ? root : undefined;
  };
  const [rvm, rbenv] = [rootOf('rvm'), rootOf('rbenv')];
  if (rvm) return { argv: [`${rvm}/bin/rvm`, operand(ruby ?? 'default'), 'do', 'gem'], options };
  if (rbenv) {
    const env = { ...options.env, RBENV_ROOT: rbenv, RBENV_VERSION: ruby };
    return { argv: [`${rbenv}/bin/rbenv`, 'exec', 'gem'], options: { ...options, env } };
  }
  if (ruby !== undefined && gem_bin === undefined)
    return `Ruby ${ruby} is asked for, but neither RVM nor rbenv is installed`;
  const program = gem_bin ?? 'gem';
  return host.commands.which(program) ? { argv: [program], options } : `${program} is not installed`;
}

export function gemFor(context: ReadContext, place: Place): Gem {
  const gem = findGem(context, place);
  if (typeof gem === 'string') throw new UserError(gem);
  return gem;
}

export const askGem = ({ host }: ReadContext, { argv, options }: Gem, ...words: string[]): Promise<string> =>
  queryOrFail(host.commands, [...argv, ...words], options);

export const gemStep = ({ argv, options }: Gem, ...words: string[]): Step => step.run([...argv, ...words], options);

/** gem itself judges the requirement. Its status is 1 both for "no" and for an error. */
export async function hasGem({ host }: ReadContext, gem: Gem, name: string, version?: string): Promise<boolean> {
  const words = ['list', '--installed', '--exact', operand(name), ...(version ? [`--version=${version}`] : [])];
  const result = await host.commands.query([...gem.argv, ...words], gem.options);
  const answer = linesOf(result.stdout).at(-1);
  if (answer !== 'true' && answer !== 'false') throw new UserError(`gem list failed: ${complaintOf(result)}`);
  return answer === 'true';
}

export const listSources = async (context: ReadContext, gem: Gem): Promise<string[]> =>
  linesOf(await askGem(context, gem, 'sources')).filter((line) => /^\w+:\/\//.test(line));

const hasLogin = (url: string): boolean => urlWithoutLogin(url) !== url;

export function changingSource(gem: Gem, verb: 'add' | 'remove', url: string): Step {
  if (!hasLogin(url)) return gemStep(gem, 'sources', `--${verb}=${url}`);
  throw new UserError('gem takes a source only as an argument, where all users would see its login. Put it in .gemrc');
}

export function installing(gem: Gem, names: string[], how: z.output<z.ZodObject<typeof installArgs>>): Step {
  const pages = [how.rdoc && 'rdoc', how.ri && 'ri'].filter(Boolean).join();
  const words = [
    ...gem.argv,
    'install',
    ...names.map(operand),
    pages ? `--document=${pages}` : '--no-document',
    ...(how.version ? [`--version=${how.version}`] : []),
    ...(how.pre_releases ? ['--prerelease'] : []),
  ];
  const addresses = Object.entries({ source: how.source, 'http-proxy': how.proxy }).filter(([, url]) => url);
  const options = addresses.map(([option, url]) => `--${option}=${url}`);
  if (!addresses.some(([, url = '']) => hasLogin(url))) return step.run([...words, ...options], gem.options);
  // A further config file keeps the logins out of the process's arguments.
  const config = { prefix: 'GEMRC=', contents: secret(`install: ${JSON.stringify(options)}\n`) };
  return step.run(['env', config, ...words], { ...gem.options, failure: 'gem failed' });
}

export const uninstalling = (gem: Gem, names: string[]): Step =>
  gemStep(gem, 'uninstall', ...names.map(operand), '--all', '--executables');
