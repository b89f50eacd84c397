import { arg } from '@saltern/arguments';
import { flag, setting, text, texts, type ValuesOf } from './setting.ts';

const REFSPECS = ['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*'];
const entries = () => arg.list(arg.value);

/** Trees from git. Each `gitfs_` and `git_pillar_` setting is the default for the remotes' option of that name. */
export const gitSettings = {
  fileserver_backend: setting(
    texts,
    ['roots'],
    'Where `salt://` is looked for, in order: `roots`, `gitfs` (also called `git`).',
  ),
  git_timeout: setting(
    () => arg.seconds,
    30,
    'A fetch that makes no progress for this many seconds is given up. A starting master waits 2 seconds ' +
      'for each remote, or 20 for one that it has never fetched.',
  ),
  git_blame_timeout: setting(
    () => arg.seconds,
    4,
    "Seconds in which git must name the commit of a failed state's lines, or that is left out. A master and its " +
      'minions each go by their own.',
  ),

  gitfs_remotes: setting(
    entries,
    [],
    'The repositories of `gitfs`, in the order searched, each with its options. Those are the `gitfs_*` ' +
      'settings without the prefix, `name` (for the runners) and `all_saltenvs` (one ref that serves every ' +
      'environment). An unknown option stops the master from starting. Files are served as committed, with ' +
      'mode 644 or 755 and without hooks, filters or attributes. A symbolic link must end inside the ' +
      "remote's `root`. A listing can have a million entries. Remotes with one URL share a mirror in " +
      '`data_dir/git/mirrors`, which is removed a week after the URL has left the config.',
  ),
  gitfs_base: setting(text, 'master', 'The branch or tag that is the `base` environment.'),
  gitfs_root: setting(text, '', "The repository's folder that is served."),
  gitfs_mountpoint: setting(text, '', 'The folder of `salt://` in which that appears.'),
  gitfs_saltenv: setting(
    entries,
    [],
    "Environments with a `ref`, `root` or `mountpoint` of their own. A remote's own `saltenv` wins over " +
      "this, and this over the remote's other options.",
  ),
  gitfs_disable_saltenv_mapping: setting(flag, false, 'Only `base` and those of `gitfs_saltenv` are environments.'),
  gitfs_fallback: setting(text, '', 'The branch or tag that serves an environment that a repository lacks.'),
  gitfs_ref_types: setting(
    texts,
    ['branch', 'tag', 'sha'],
    'What can be an environment, by precedence. With `sha`, so can a commit that a served branch or tag ' +
      'leads to, by at least eight digits of its id. A whole id always means that commit.',
  ),
  gitfs_saltenv_whitelist: setting(texts, [], 'The only environments served: names, globs or regexes.'),
  gitfs_saltenv_blacklist: setting(texts, [], 'Environments that are not served.'),
  gitfs_env_whitelist: setting(texts, [], 'An older name of `gitfs_saltenv_whitelist`. Both are obeyed.'),
  gitfs_env_blacklist: setting(texts, [], 'An older name of `gitfs_saltenv_blacklist`. Both are obeyed.'),
  gitfs_update_interval: setting(
    () => arg.seconds,
    60,
    'Seconds between two fetches. A master that finds a change tells the others of its cluster. A ' +
      'masterless minion fetches when it first needs a remote.',
  ),
  gitfs_refspecs: setting(texts, REFSPECS, 'What is fetched. All under `refs/remotes/origin/` counts as a branch.'),
  gitfs_ssl_verify: setting(
    flag,
    true,
    "Whether an HTTPS server's certificate is checked. git's own config has no say in this. A URL that " +
      'several remotes share is checked if any of them asks for it.',
  ),
  gitfs_user: setting(text, '', 'The user name for HTTPS.'),
  gitfs_password: setting(
    text,
    '',
    'The password or token for HTTPS. It is not passed on after a redirect to another server.',
  ),
  gitfs_insecure_auth: setting(flag, false, 'The password may be sent over plain HTTP.'),
  gitfs_privkey: setting(text, '', "The file of the SSH key; else those of the master's user."),
  gitfs_pubkey: setting(text, '', 'The public half, which need not be given: ssh derives it.'),
  gitfs_passphrase: setting(text, '', "That key's passphrase."),

  git_pillar_base: setting(text, 'master', 'The branch or tag of a `git` pillar that is the `base` environment.'),
  git_pillar_branch: setting(
    text,
    'master',
    'The branch or tag of a remote that names none. A remote may also name a commit, or `__env__`: the ' +
      "minion's `pillarenv`, or else its `saltenv`, or else `base`. The top file of such a remote begins " +
      'with `{{ saltenv }}:`.',
  ),
  git_pillar_env: setting(text, '', "The pillar environment of every remote; else its branch's."),
  git_pillar_root: setting(text, '', "The repository's folder that holds the top file."),
  git_pillar_fallback: setting(
    text,
    '',
    'The branch or tag that stands in for a missing one. Without it, an environment that no remote of the ' +
      'entry has is an error.',
  ),
  git_pillar_includes: setting(flag, true, "Remotes of one `git` entry and environment see each other's files."),
  git_pillar_update_interval: setting(() => arg.seconds, 60, 'Seconds between two fetches.'),
  git_pillar_refspecs: setting(texts, REFSPECS, 'As `gitfs_refspecs`, for pillar.'),
  git_pillar_ssl_verify: setting(flag, true, 'As `gitfs_ssl_verify`, for pillar.'),
  git_pillar_user: setting(text, '', 'As `gitfs_user`, for pillar.'),
  git_pillar_password: setting(text, '', 'As `gitfs_password`, for pillar.'),
  git_pillar_insecure_auth: setting(flag, false, 'As `gitfs_insecure_auth`, for pillar.'),
  git_pillar_privkey: setting(text, '', 'As `gitfs_privkey`, for pillar.'),
  git_pillar_pubkey: setting(text, '', 'As `gitfs_pubkey`, for pillar.'),
  git_pillar_passphrase: setting(text, '', 'As `gitfs_passphrase`, for pillar.'),
};

export type GitSettings = ValuesOf<typeof gitSettings>;
