import { resolve } from 'node:path';
import { arg, type CommandResult, type Context, pathForProgram, textOrNothing } from '@saltern/kit';
import { str, UserError } from '@saltern/values';
import type * as z from 'zod';

export const createArgs = {
  venv_bin: textOrNothing.describe(
    "The program that makes it, or `venv` for Python's own. By default the setting `venv_bin`, virtualenv or `venv`.",
  ),
  system_site_packages: arg.flag.default(false).describe("Let it see the system's packages."),
  distribute: arg.ignored(false, true),
  clear: arg.flag.default(false).describe('Empty it first, on every run.'),
  python: textOrNothing.describe('The Python that it is for.'),
  extra_search_dir: arg.list(arg.text).optional().describe("virtualenv's `--extra-search-dir`."),
  never_download: arg.flag.optional().describe('Never download pip and setuptools.'),
  prompt: textOrNothing.describe('What the prompt shows while it is active.'),
  pip: arg.ignored(false, true),
  symlinks: arg.flag.optional().describe('Link to Python, or with False copy it.'),
  upgrade: arg.flag.optional().describe("venv's `--upgrade`."),
  user: textOrNothing.describe('The user to make it as.'),
  use_vt: arg.ignored(false),
};

type Creation = z.output<z.ZodObject<typeof createArgs>>;

export async function create(context: Context, path: string, how: Creation): Promise<CommandResult> {
  const { host } = context;
  const configured = str(await context.functions.call('config.get', ['venv_bin', ''], new Map()));
  const maker = how.venv_bin ?? (configured || (host.commands.which('virtualenv') ? 'virtualenv' : 'venv'));
  if (how.python && !host.commands.which(how.python))
    throw new UserError(`Cannot find requested python (${how.python}).`);
  const isVenv = maker === 'venv' || maker.includes('pyvenv');
  const misfit = isVenv ? how.extra_search_dir && 'extra_search_dir' : how.upgrade && 'upgrade';
  if (misfit) throw new UserError(`The \`${misfit}\` option is not supported by '${maker}'`);
  const folders = (how.extra_search_dir ?? []).flatMap((text) => text.split(','));
  const words = [
    ...(isVenv ? [how.python ?? 'python3', '-m', 'venv'] : [maker, how.python && `--python=${how.python}`]),
    ...folders.map((folder) => `--extra-search-dir=${folder.trim()}`),
    !isVenv && how.never_download && '--never-download',
    how.prompt && `--prompt=${how.prompt}`,
    how.symlinks !== undefined && (how.symlinks ? '--symlinks' : '--copies'),
    how.upgrade && '--upgrade',
    how.clear && '--clear',
    how.system_site_packages && '--system-site-packages',
    pathForProgram(host, how.user, resolve(path)),
  ];
  const argv = words.filter((word): word is string => Boolean(word));
  // `python -m` imports from the folder that it runs in.
  return host.commands.run(argv, { user: how.user, cwd: '/', env: { LC_ALL: 'C.UTF-8' } });
}
