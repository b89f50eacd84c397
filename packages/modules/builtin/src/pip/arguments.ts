import { arg, argsInOrder, textOrNothing, variablesArg } from '@saltern/kit';
import type * as z from 'zod';

/** Which pip, run how. */
export const placeArgs = {
  bin_env: textOrNothing.describe('A virtual environment, or the path of a pip or a python. By default pip3 or pip.'),
  user: textOrNothing.describe('The user to run pip as.'),
  cwd: textOrNothing.describe('The folder to run pip in.'),
  env_vars: variablesArg.optional().describe('Environment variables for pip, as a mapping.'),
};

const flag = (option: string) => arg.flag.optional().describe(`pip's \`--${option}\`.`);
const valued = (option: string) =>
  arg
    .list(textOrNothing)
    .transform((values) => values.filter((value) => value !== undefined))
    .meta({ type: 'list of texts' })
    .optional()
    .describe(`pip's \`--${option}\`.`);

export const FLAGS = {
  upgrade: 'upgrade',
  force_reinstall: 'force-reinstall',
  ignore_installed: 'ignore-installed',
  no_deps: 'no-deps',
  no_index: 'no-index',
  no_cache_dir: 'no-cache-dir',
  pre_releases: 'pre',
  no_use_wheel: 'no-binary=:all:',
} as const;

export const VALUED = {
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
  download_cache: 'cache-dir',
  cache_dir: 'cache-dir',
  exists_action: 'exists-action',
  no_binary: 'no-binary',
  global_options: 'global-option',
  install_options: 'install-option',
} as const;

function declare<Name extends string, Schema>(table: Record<Name, string>, schema: (option: string) => Schema) {
  const entries = Object.entries<string>(table).map(([name, option]) => [name, schema(option)]);
  return Object.fromEntries(entries) as Record<Name, Schema>;
}

const gone = () => arg.unsupported('pip has no such option', false, '', []);

export const installArgs = {
  pkgs: arg.list(arg.text).optional().describe('Requirements such as `django >= 4`, URLs or paths.'),
  requirements: arg.list(arg.text).optional().describe('Requirements files: salt:// URLs or paths.'),
  ...placeArgs,
  ...declare(FLAGS, flag),
  ...declare(VALUED, valued),
  proxy: valued('proxy').describe("pip's `--proxy`. By default the minion's `proxy_host`; with False, not that."),
  extra_args: arg.list(arg.value).optional().describe('More words for pip; `option: value` gives two.'),
  mirrors: gone(),
  download: gone(),
  no_install: gone(),
  no_download: gone(),
  use_wheel: arg.ignored(false, true),
  build: arg.ignored(),
  allow_all_external: arg.ignored(false),
  allow_external: arg.ignored(),
  allow_unverified: arg.ignored(),
  process_dependency_links: arg.ignored(false),
  use_vt: arg.ignored(false),
};

const { pkgs, requirements, log, proxy, timeout, use_vt } = installArgs;

export const uninstallArgs = { pkgs, requirements, log, proxy, timeout, use_vt, ...placeArgs };

const SOURCES = `editable find_links index_url extra_index_url no_index mirrors build target download download_cache source
  upgrade force_reinstall ignore_installed exists_action no_deps no_install no_download`;
const TRUST = 'user cwd pre_releases cert allow_all_external allow_external allow_unverified process_dependency_links';

export const saltenv = textOrNothing.describe('The environment of a salt:// URL.');

export const installFunctionArgs = argsInOrder(
  `pkgs requirements bin_env use_wheel no_use_wheel log proxy timeout ${SOURCES} global_options install_options ${TRUST}
  saltenv env_vars use_vt trusted_host no_cache_dir extra_args cache_dir no_binary disable_version_check`,
  { ...installArgs, saltenv, disable_version_check: arg.ignored(false, true) },
);

export const installedArgs = argsInOrder(
  `name pkgs pip_bin requirements bin_env use_wheel no_use_wheel log proxy timeout repo ${SOURCES} install_options
  global_options ${TRUST} env_vars use_vt trusted_host no_cache_dir cache_dir no_binary extra_args`,
  {
    name: arg.text.describe('A requirement such as `django >= 4`, a URL or a path.'),
    ...installArgs,
    pip_bin: textOrNothing.describe('An older name for `bin_env`.'),
    repo: arg.unsupported('give its URL as `name`', ''),
  },
);

export type Place = z.output<z.ZodObject<typeof placeArgs>> & { readonly pip_bin?: string };
export type InstallRequest = z.output<z.ZodObject<typeof installArgs>> & Place;
