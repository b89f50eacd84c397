import { tmpdir } from 'node:os';
import { dirname, posix } from 'node:path';
import { isMapping, parseJson, str, UserError, type Value } from '@saltern/data';
import { arg, type CommandOptions, type CommandResult, type Context, type ReadContext } from '@saltern/engine';
import * as z from 'zod';
import { textOrNothing, variablesArg } from '../cmd/arguments.ts';
import { isDirectory } from '../file/paths.ts';
import { operand, queryOrFail } from '../host/checked-commands.ts';
import { canonicalName } from './requirement.ts';

/** Which pip, run how. */
export const placeArgs = {
  bin_env: textOrNothing.describe('A virtual environment, or the path of a pip or a python. By default pip3 or pip.'),
  user: textOrNothing.describe('The user to run pip as.'),
  cwd: textOrNothing.describe('The folder to run pip in.'),
  env_vars: variablesArg.optional().describe('Environment variables for pip, as a mapping.'),
};

const flag = (option: string) => arg.flag.optional().describe(`pip's \`--${option}\`.`);
const valued = (option: string) => arg.list(arg.text).optional().describe(`pip's \`--${option}\`.`);

const FLAGS = {
  upgrade: 'upgrade',
  force_reinstall: 'force-reinstall',
  ignore_installed: 'ignore-installed',
  no_deps: 'no-deps',
  no_index: 'no-index',
  no_cache_dir: 'no-cache-dir',
  pre_releases: 'pre',
} as const;

const VALUED = {
  editable: 'editable',
  index_url: 'index-url',
  extra_index_url: 'extra-index-url',
  find_links: 'find-links',
  trusted_host: 'trusted-host',
  proxy: 'proxy',
  timeout: 'timeout',
  cert: 'cert',
  log: 'log',
  target: 'target',
  source: 'src',
  cache_dir: 'cache-dir',
  exists_action: 'exists-action',
  no_binary: 'no-binary',
  global_options: 'global-option',
} as const;

const ADDRESSES = ['index_url', 'extra_index_url', 'proxy'] as const;

const declare = <Name extends string, Schema>(table: Record<Name, string>, schema: (option: string) => Schema) =>
  Object.fromEntries(Object.entries<string>(table).map(([name, option]) => [name, schema(option)])) as Record<
    Name,
    Schema
  >;

export const installArgs = z.object({
  pkgs: arg.list(arg.text).optional().describe('Requirements such as `django >= 4`, URLs or paths.'),
  requirements: arg.list(arg.text).optional().describe('Requirements files: salt:// URLs or paths.'),
  ...placeArgs,
  ...declare(FLAGS, flag),
  ...declare(VALUED, valued),
  extra_args: arg.list(arg.value).optional().describe('More words for pip; `option: value` gives two.'),
});

export type Place = z.output<z.ZodObject<typeof placeArgs>>;
export type InstallRequest = z.output<typeof installArgs>;

/** `undefined` when there is none. */
export function findPip({ host }: ReadContext, { bin_env }: Place): string[] | undefined {
  const inFolder = bin_env !== undefined && isDirectory(host.files, bin_env);
  const programs = inFolder ? [`${bin_env}/bin/python`, `${bin_env}/bin/pip`] : bin_env ? [bin_env] : ['pip3', 'pip'];
  const program = programs.map((name) => host.commands.which(name)).find(Boolean);
  return program === undefined ? undefined : [program, ...(/\/(python|pypy)[^/]*$/.test(program) ? ['-m', 'pip'] : [])];
}

export const noPip = ({ bin_env }: Place): string =>
  bin_env ? `Could not find a pip binary in ${bin_env}` : 'pip is not installed';

function pipCommand(context: ReadContext, place: Place, words: readonly string[]): [string[], CommandOptions] {
  const pip = findPip(context, place);
  if (pip === undefined) throw new UserError(noPip(place));
  const env = { LC_ALL: 'C.UTF-8', PIP_DISABLE_PIP_VERSION_CHECK: '1', PIP_NO_INPUT: '1', ...place.env_vars };
  // `python -m` imports from the folder that it runs in, which must not be wherever salt-call was typed.
  return [[...pip, ...words], { user: place.user, cwd: place.cwd ?? '/', env }];
}

export const askPip = (context: ReadContext, place: Place, words: readonly string[]): Promise<string> =>
  queryOrFail(context.host.commands, ...pipCommand(context, place, words));

export interface Distribution {
  readonly name: string;
  readonly version: string;
}

function distributionsOf(items: Value | undefined, field: string): Map<string, Distribution> {
  const found = (Array.isArray(items) ? items : [])
    .filter(isMapping)
    .map((item) => ({ name: str(item.get('name') ?? ''), version: str(item.get(field) ?? '') }));
  return new Map(found.map((one) => [canonicalName(one.name), one]));
}

/** By canonical name. */
export async function listInstalled(
  context: ReadContext,
  place: Place & { target?: string[] },
): Promise<Map<string, Distribution>> {
  const paths = (place.target ?? []).map((path) => `--path=${path}`);
  return distributionsOf(parseJson(await askPip(context, place, ['list', '--format=json', ...paths])), 'version');
}

export async function listUpgrades(context: ReadContext, place: Place): Promise<Map<string, Distribution>> {
  return distributionsOf(
    parseJson(await askPip(context, place, ['list', '--format=json', '--outdated'])),
    'latest_version',
  );
}

function optionWords(request: InstallRequest): string[] {
  const flags = (Object.keys(FLAGS) as (keyof typeof FLAGS)[])
    .filter((name) => request[name])
    .map((name) => `--${FLAGS[name]}`);
  const values = (Object.keys(VALUED) as (keyof typeof VALUED)[]).flatMap((name) =>
    (request[name] ?? []).map((value) => `--${VALUED[name]}=${value}`),
  );
  const extra = (request.extra_args ?? []).flatMap((word) => (isMapping(word) ? [...word].flat() : [word])).map(str);
  return [...flags, ...values, ...extra];
}

/** A file of the tree, after those that it includes, so that a minion's cache has them side by side. */
async function cacheRequirements(context: ReadContext, url: string, seen = new Set<string>()): Promise<string> {
  const { findSource } = await import('../file/sources/locate.ts');
  const file = await findSource(context, url);
  if (file === undefined) throw new UserError(`pip requirements file '${url}' not found`);
  seen.add(url);
  const text = context.host.files.read(file.localPath)?.toString() ?? '';
  for (const [, path] of text.matchAll(/^\s*(?:-[rc]|--requirement|--constraint)[\s=]*([\w.][^\s:]*)\s*$/gm)) {
    const included = `salt://${posix.join(dirname(url.slice('salt://'.length)), path as string)}`;
    if (!seen.has(included)) await cacheRequirements(context, included, seen);
  }
  return file.localPath;
}

/** Even a dry run checks out the editable projects that a requirements file, or one that it includes, names. */
export async function mayCheckOut(
  context: ReadContext,
  { requirements = [], cwd = '/' }: InstallRequest,
): Promise<boolean> {
  for (const url of requirements) {
    const path = url.startsWith('salt://') ? await cacheRequirements(context, url) : posix.resolve(cwd, url);
    const text = context.host.files.read(path)?.toString();
    if (text === undefined || /^\s*(-[er]|--editable|--requirement)/m.test(text)) return true;
  }
  return false;
}

/** Runs `pip install` or `pip uninstall`. Another user cannot read the minion's cache, and gets a copy. */
export async function runPip(
  context: Context,
  request: Place & Pick<InstallRequest, 'pkgs' | 'requirements'>,
  words: readonly string[],
): Promise<CommandResult> {
  const { files, accounts, commands } = context.host;
  const [paths, copies] = [[] as string[], [] as string[]];
  try {
    for (const url of request.requirements ?? []) {
      let path = url.startsWith('salt://') ? await cacheRequirements(context, url) : url;
      if (path !== url && request.user !== undefined) {
        path = files.writeTemporary(tmpdir(), { copyOf: path }, { mode: 0o400, uid: accounts.user(request.user)?.uid });
        copies.push(path);
      }
      paths.push(`--requirement=${path}`);
    }
    return await commands.run(
      ...pipCommand(context, request, [...words, ...paths, ...(request.pkgs ?? []).map(operand)]),
    );
  } finally {
    for (const copy of copies) files.remove(copy);
  }
}

/** An address with a password goes through pip's environment, where other users cannot read it. */
export function runInstall(context: Context, request: InstallRequest, ...flags: string[]): Promise<CommandResult> {
  const readsVariables = !optionWords(request).includes('--isolated');
  const hidden = ADDRESSES.filter((name) => readsVariables && request[name]?.some((url) => url.includes('@')));
  const variables = hidden.map((name) => [`PIP_${name.toUpperCase()}`, request[name]?.join(' ')]);
  const shown = { ...request, ...Object.fromEntries(hidden.map((name) => [name, undefined])) };
  const env_vars = { ...request.env_vars, ...Object.fromEntries(variables) };
  return runPip(context, { ...request, env_vars }, ['install', ...flags, ...optionWords(shown)]);
}
