import { arg, textOrNothing, variablesArg } from '@saltern/kit';
import { isTruthy, str, UserError, type Value } from '@saltern/values';

/** A list, or text with commas in it. Nothing in it is the same as leaving it out. */
export const commaList = arg
  .list(textOrNothing)
  .transform((items) => items.flatMap((item) => item?.split(',').map((part) => part.trim()) ?? []).filter(Boolean))
  .meta({ type: 'list of texts' })
  .optional();

export const normalizeArg = arg.flag
  .default(true)
  .describe('False takes a name as it is, though it ends like an architecture.');

/** Salt's states give it to the functions, and so may a function of the tree that hands its arguments on. */
export const splitArch = arg.ignored(true, false);

export const packageArgs = {
  name: arg.text.describe('The package, unless `pkgs` or `sources` is given.'),
  version: textOrNothing.describe(`A version, a pattern such as \`1.2*\`, a range such as \`>=1.2,<2\`, or \`latest\`.

The newest that fits is installed, unless one that fits is there. An exact version is installed by a downgrade if need be. With rpm, \`1.5\` stands for any release of it.`),
  pkgs: arg.list(arg.value).optional().describe('Several packages, each a name, `name=version` or `name: version`.'),
  normalize: normalizeArg,
  ignore_epoch: arg.flag.optional().describe('Ignore epochs; by default only when the version names none.'),
  root: arg.unsupported("only the machine's own packages are managed", '/'),
};

export const sourcesArg = arg
  .list(arg.of('mapping'))
  .optional()
  .describe('Package files, each as `name: URL or path`. Their dependencies are installed too.');
export const envArg = variablesArg.optional().describe("Environment variables for the package's scripts.");
export const saltenvArg = textOrNothing.describe('The environment in which `salt://` files are found.');

export const repoArgs = {
  fromrepo: textOrNothing.describe('The release (apt) or the only repository (dnf, zypper) to take packages from.'),
  repo: textOrNothing.describe('An older name for `fromrepo`.'),
  enablerepo: commaList.describe('dnf: repositories to enable for this call.'),
  disablerepo: commaList.describe('dnf: repositories to disable for this call.'),
  exclude: commaList.describe('dnf: names or patterns of packages to leave alone.'),
  disableexcludes: textOrNothing.describe('dnf: `all`, `main` or a repository whose excludes do not count.'),
  setopt: commaList.describe('dnf: settings for this call, each as `name=value`.'),
  branch: arg.unsupported('apt, dnf and zypper have no branches', ''),
};

export const cacheValidTime = arg.number
  .optional()
  .describe('apt: skip a refresh when the lists are fewer seconds old.');

const transactionArgs = {
  refresh: arg.flag.optional().describe(`Refresh the package lists first.

By default, states do so before a run's first installation, and again once repositories or their keys have changed. With True, a state does so whenever it has something to install or needs the latest versions. With False it never does.`),
  cache_valid_time: cacheValidTime,
  ...repoArgs,
  skip_verify: arg.flag.default(false).describe('Accept packages without a valid signature.'),
  install_recommends: arg.flag.optional().describe('Install recommended packages too; by default as configured.'),
  force_conf_new: arg.flag.default(false).describe("apt: replace edited configuration files by the package's."),
  force_yes: arg.flag.default(false).describe('apt: allow downgrades, and changes to held packages.'),
  no_recommends: arg.flag.optional().describe('zypper: the opposite of `install_recommends`.'),
  allowvendorchange: arg.flag
    .optional()
    .describe('zypper: let a package change its vendor. Without it none does, even with `dist_upgrade`.'),
  novendorchange: arg.flag.optional().describe('zypper: the opposite of `allowvendorchange`.'),
  ignore_repo_failure: arg.ignored(true, false),
  inclusion_detection: arg.ignored(true, false),
  split_arch: splitArch,
  env: envArg,
  normalize: normalizeArg,
  root: packageArgs.root,
  diff_attr: arg.ignored(),
};

export const installArgs = {
  ...transactionArgs,
  only_upgrade: arg.flag
    .default(false)
    .describe('Leave out packages that are not installed yet. `pkg.latest` then fails.'),
  resolve_capabilities: arg.flag
    .default(false)
    .describe('An installed package that provides the name will do. zypper may also choose one to install.'),
  update_holds: arg.flag
    .optional()
    .describe(
      'Lift a hold for the change and restore it. apt does so by default, and dnf and zypper also with `hold`.',
    ),
  debconf: textOrNothing.describe('apt: the URL of a file of debconf answers, which are set first.'),
  verify_ssl: arg.flag.default(true).describe('Check the certificate of a server in `sources`.'),
  downloadonly: arg.unsupported('a state installs; call pkg.install to only download', false),
};

export const downloadonly = arg.flag.default(false).describe('Download the packages, and install nothing.');

export const upgradeArgs = {
  ...transactionArgs,
  dist_upgrade: arg.flag
    .default(false)
    .describe('apt, zypper: also upgrade what needs packages to be added or removed.'),
  pkgs: arg.list(arg.text).optional().describe('Upgrade only these packages; with an empty list, none.'),
  downloadonly,
  download_only: arg.flag.default(false).describe('The same as `downloadonly`.'),
  allow_downgrades: arg.flag.default(false).describe('apt: go to an older version where a pin asks for it.'),
  minimal: arg.flag.default(false).describe('dnf: go only as far as the version that an advisory names.'),
  obsoletes: arg.flag.default(true).describe('dnf: replace packages that others have made obsolete.'),
  options: arg.mapping.describe('dnf: any of its own options, such as `security: True` or `advisory: NAME`.'),
};

/** The options of dnf that narrow an upgrade. The others would upgrade everything in their place. */
const DNF_FILTER =
  /^(security|bugfix|enhancement|newpackage|advisor.*|bzs?|cves?|sec[-_]?severity|x|exclude.*|repoid|dryrun)$/;

/** Refuses those of dnf's options that another manager cannot do without, and gives a warning for each of the others. */
export function reviewOptions(kind: string, options: ReadonlyMap<Value, Value>): string[] {
  if (kind === 'dnf' || kind === 'other') return [];
  const names = [...options].flatMap(([name, value]) => (isTruthy(value) ? str(name) : []));
  const filter = names.find((name) => DNF_FILTER.test(name));
  if (filter === 'dryrun') throw new UserError("'dryrun' is not supported: use pkg.list_upgrades");
  if (filter !== undefined) throw new UserError(`'${filter}' is for dnf; on ${kind}, name the packages in \`pkgs\``);
  return names.map((name) => `The argument "${name}" means nothing to ${kind}, and was ignored.`);
}
