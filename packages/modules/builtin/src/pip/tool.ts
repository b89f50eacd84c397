import { dirname, posix } from 'node:path';
import { parseJson } from '@saltern/codecs';
import {
  type CommandOptions,
  type CommandResult,
  type Context,
  complaintOf,
  defineFact,
  type FileContent,
  findSource,
  isDirectory,
  pathForProgram,
  queryOrFail,
  type ReadContext,
  type RunningState,
} from '@saltern/kit';
import { textWithoutLogins } from '@saltern/text';
import { isMapping, str, UserError } from '@saltern/values';
import { withGivenLocale } from '../pkg/locale.ts';
import type { InstallRequest, Place } from './arguments.ts';
import { canonicalName, isSatisfiedBy, parseRequirement } from './requirement.ts';
import { stampCommand } from './stamp.ts';
import { inputFor } from './words.ts';

/** `undefined` when there is none. */
export function findPip({ host }: ReadContext, { pip_bin, bin_env = pip_bin }: Place): string[] | undefined {
  const inFolder = bin_env !== undefined && isDirectory(host.files, bin_env);
  const programs = inFolder ? [`${bin_env}/bin/python`, `${bin_env}/bin/pip`] : bin_env ? [bin_env] : ['pip3', 'pip'];
  const program = programs.map((name) => host.commands.which(name)).find(Boolean);
  return program === undefined ? undefined : [program, ...(/\/(python|pypy)[^/]*$/.test(program) ? ['-m', 'pip'] : [])];
}

export const noPip = ({ pip_bin, bin_env = pip_bin }: Place): string =>
  bin_env ? `Could not find a pip binary in ${bin_env}` : 'pip is not installed';

function pipCommand(context: ReadContext, place: Place, words: readonly string[]): [string[], CommandOptions] {
  const pip = findPip(context, place);
  if (pip === undefined) throw new UserError(noPip(place));
  const env = {
    LC_ALL: 'C.UTF-8',
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    PIP_NO_INPUT: '1',
    ...withGivenLocale(context, place.env_vars),
  };
  // `python -m` imports from the folder that it runs in, which must not be wherever salt-call was typed.
  return [[...pip, ...words], { user: place.user, cwd: place.cwd ?? '/', env }];
}

const answer = defineFact({
  read: ({ host }, command: [string[], CommandOptions]) => queryOrFail(host.commands, ...command),
  identify: JSON.stringify,
});

const stampedAnswer = defineFact({
  stamp: (_context, { stamp }: { command: [string[], CommandOptions]; stamp: string }) => stamp,
  identify: ({ command }) => JSON.stringify(command),
  read: ({ host }, { command }) => queryOrFail(host.commands, ...command),
});

/** For a question that only the installed packages decide. Its answer lasts through the steps of other states. */
async function askOfInstalled(context: ReadContext, place: Place, words: readonly string[]): Promise<string> {
  const command = pipCommand(context, place, words);
  const argv = 'state' in context ? stampCommand(context.host.files, command[0]) : undefined;
  // Whatever is wrong, pip itself will say.
  const stamp = argv && (await answer(context, [argv, command[1]]).catch(() => undefined));
  return stamp ? stampedAnswer(context, { command, stamp }) : answer(context, command);
}

export const askPip = (context: ReadContext, place: Place, words: readonly string[]): Promise<string> =>
  answer(context, pipCommand(context, place, words));

export interface Distribution {
  readonly name: string;
  readonly version: string;
}

/** By canonical name. */
export type Distributions = ReadonlyMap<string, Distribution>;

async function list(context: ReadContext, place: Place, options: string[], field: string): Promise<Distributions> {
  const ask = options.length > 0 ? askPip : askOfInstalled;
  const items = parseJson(await ask(context, place, ['list', '--format=json', ...options]));
  const found = (Array.isArray(items) ? items : [])
    .filter(isMapping)
    .map((item) => ({ name: str(item.get('name') ?? ''), version: str(item.get(field) ?? '') }));
  return new Map(found.map((one) => [canonicalName(one.name), one]));
}

export const listInstalled = (context: ReadContext, place: Place & { target?: string[] }): Promise<Distributions> =>
  list(context, place, place.target?.map((path) => `--path=${path}`) ?? [], 'version');

export const listUpgrades = (context: ReadContext, place: Place): Promise<Distributions> =>
  list(context, place, ['--outdated'], 'latest_version');

export function isInstalled(text: string, installed: Distributions): boolean {
  const requirement = parseRequirement(text);
  const found = installed.get(requirement.name ?? '');
  return found !== undefined && isSatisfiedBy(requirement, found.version);
}

/** A file of the tree, after those that it includes, so that a minion's cache has them side by side. */
async function cacheRequirements(context: ReadContext, url: string, seen = new Set<string>()): Promise<string> {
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
async function mayCheckOut(context: ReadContext, { requirements = [], cwd = '/' }: InstallRequest): Promise<boolean> {
  for (const url of requirements) {
    const path = url.startsWith('salt://') ? await cacheRequirements(context, url) : posix.resolve(cwd, url);
    const text = context.host.files.read(path)?.toString();
    if (text === undefined || /^\s*(-[er]|--editable|--requirement)/m.test(text)) return true;
  }
  return false;
}

function refusePlantedPaths({ host }: ReadContext, request: InstallRequest): void {
  const { user, cwd = '/', pip_bin, bin_env = pip_bin, target, log, source, cache_dir, download_cache } = request;
  // The programs of a virtual environment are rightly links to the system's.
  const environment = bin_env !== undefined && isDirectory(host.files, bin_env) ? bin_env : [];
  for (const path of [cwd, environment, target, log, source, cache_dir, download_cache].flatMap((one) => one ?? []))
    pathForProgram(host, user, posix.resolve(cwd, path));
}

/** Runs `pip install` or `pip uninstall`. Another user cannot read the minion's cache, and gets a copy. */
export async function runPip(
  context: Context & { readonly state?: RunningState },
  request: InstallRequest,
  command: readonly string[],
): Promise<CommandResult> {
  const { files, accounts, commands } = context.host;
  refusePlantedPaths(context, request);
  const copies: string[] = [];
  const privateCopy = (content: FileContent): string => {
    const uid = request.user === undefined ? undefined : accounts.user(request.user)?.uid;
    copies.push(files.writeTemporary(context.host.process.temporaryFolder(), content, { mode: 0o400, uid }));
    return copies.at(-1) as string;
  };
  try {
    const requirements: string[] = [];
    for (const url of request.requirements ?? []) {
      const path = url.startsWith('salt://') ? await cacheRequirements(context, url) : url;
      requirements.push(path !== url && request.user !== undefined ? privateCopy({ copyOf: path }) : path);
    }
    const holdsSecret = context.state?.holdsSecret() ?? false;
    const { words, variables, lines } = inputFor({ ...request, requirements }, context.settings, holdsSecret);
    const file = lines.length > 0 ? [`--requirement=${privateCopy(lines.join('\n'))}`] : [];
    const place = { ...request, env_vars: { ...request.env_vars, ...variables } };
    return await commands.run(...pipCommand(context, place, [...command, ...file, ...words]));
  } finally {
    for (const copy of copies) files.remove(copy);
  }
}

/** False only if a dry run can tell that there is nothing to install. */
export async function wouldInstall(context: Context, request: InstallRequest): Promise<boolean> {
  if (request.editable || request.target || (await mayCheckOut(context, request))) return true;
  const { status, stdout } = await runPip(context, { ...request, log: undefined }, ['install', '--dry-run']);
  return status !== 0 || /^Would install /m.test(stdout);
}

/** In one call of pip, so that it can choose versions that agree with each other. */
export async function upgradeAll(context: Context, place: Place) {
  const before = await listInstalled(context, place);
  const pkgs = [...(await listUpgrades(context, place)).keys()];
  const run = pkgs.length > 0 ? await runPip(context, { ...place, pkgs, upgrade: true }, ['install']) : undefined;
  const versions = Array.from(await listInstalled(context, place), ([key, { name, version }]) => {
    return [name, { old: before.get(key)?.version ?? '', new: version }] as const;
  });
  const changes = Object.fromEntries(versions.filter(([, one]) => one.old !== one.new));
  return { changes, result: !run?.status, comment: run?.status ? textWithoutLogins(complaintOf(run)) : '' };
}
