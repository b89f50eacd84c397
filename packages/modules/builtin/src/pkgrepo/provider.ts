import { arg, argsInOrder, type Changes, type Rewrite, type Step, textOrNothing } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import type * as z from 'zod';

/** A list, or words joined by commas. */
const words = arg
  .list(arg.text)
  .transform((items) => items.flatMap((item) => item.split(/[\s,]+/)).filter(Boolean))
  .meta({ type: 'list of texts' })
  .optional();

export const aptRepoArgs = {
  ppa: textOrNothing.describe('apt: a Launchpad archive as `user/name`, in place of a source line.'),
  dist: textOrNothing.describe("apt: the suite, in place of the line's."),
  comps: words.describe("apt: the components, in place of the line's."),
  architectures: words.describe('apt: the architectures to fetch.'),
  signedby: textOrNothing.describe('apt: the keyring that alone may sign it, and into which its key is put.'),
  key_url: textOrNothing.describe(`apt: the URL or path of its signing key.

It is compared with the keyring on every run. While its server is down, the keyring stays and the state has a warning.`),
  key_text: textOrNothing.describe('apt: its signing key, in ASCII armour.'),
  keyid: words.describe(
    'apt: the ids or fingerprints of its keys. Only these are taken from `keyserver`, `key_url` or `key_text`.',
  ),
  keyserver: textOrNothing.describe(
    'apt: the key server that is asked for a `keyid` which the keyring lacks. It needs gpg and dirmngr.',
  ),
  aptkey: arg.flag.optional().describe('apt: False insists on `signed-by`, so that the key is trusted for no other.'),
  allow_insecure_key: arg.flag.optional().describe('apt: False refuses a `key_url` over plain HTTP.'),
};

export const folderArgs = {
  basedir: words.describe('dnf: the folders of repository files, in place of /etc/yum.repos.d.'),
  strict_config: arg.ignored(true, false),
};

export const repoArgs = argsInOrder('name ppa copr aptkey', {
  name: arg.text.describe('apt: a source line such as `deb URL SUITE main`. dnf, zypper: the id of the repository.'),
  file: textOrNothing.describe('The file for a new repository. On apt, one that ends in `.sources` is in deb822 form.'),
  clean_file: arg.flag.default(false).describe('`file` is to hold this repository and nothing else.'),
  enabled: arg.flag.optional().describe('False keeps the repository in its file, but switched off.'),
  disabled: arg.flag.optional().describe('The opposite of `enabled`.'),
  humanname: textOrNothing.describe('dnf, zypper: the name that is shown.'),
  comments: arg.list(arg.text).optional().describe('Comments for a repository that is added.'),
  refresh: arg.flag.optional().describe('apt: False leaves the package lists as they are. zypper: its `autorefresh`.'),
  refresh_db: arg.flag.optional().describe('An older name for `refresh`.'),
  ...aptRepoArgs,
  ...folderArgs,
  copr: arg.unsupported("give the project's `baseurl` and `gpgkey`", ''),
  ppa_auth: arg.unsupported("give the archive's source line, and its login in /etc/apt/auth.conf.d", ''),
  options: arg.mapping.describe('dnf, zypper: any option of a repository, such as `baseurl`, `gpgcheck` or `gpgkey`.'),
});

export type RepoRequest = z.output<typeof repoArgs>;

export const isEnabled = ({ enabled, disabled }: RepoRequest): boolean => enabled ?? !disabled;

export const APT_FOLDER = '/etc/apt/sources.list.d';
export const DNF_FOLDER = '/etc/yum.repos.d';
export const ZYPPER_FOLDER = '/etc/zypp/repos.d';

/** What it takes to bring a repository about, or to be rid of it. With no changes, nothing. */
export interface RepoEdit {
  readonly changes?: Changes;
  readonly rewrites: readonly Rewrite[];
  /** These two come before the rewrites. */
  readonly key?: { readonly request: RepoRequest; readonly keyring: string; readonly isShared: boolean };
  readonly first?: Step;
  readonly last?: Step;
  /** The arguments that were given, and that mean nothing to this package manager. */
  readonly ignored?: readonly string[];
  readonly warnings?: readonly string[];
}

export interface RepoProvider {
  list(): LooseRecord;
  describe(name: string): LooseRecord | undefined;
  planPresent(request: RepoRequest): Promise<RepoEdit>;
  planAbsent(request: Pick<RepoRequest, 'name' | 'ppa' | 'keyid'>): RepoEdit;
}
