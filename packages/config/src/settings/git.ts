import type * as z from 'zod';
import { kind } from './kinds.ts';

const text = kind.text.default('');
const texts = kind.listOf(kind.text);
const interval = kind.seconds.default(60);
const refspecs = texts.default(['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*']);
const [yes, no, master] = [kind.flag.default(true), kind.flag.default(false), kind.text.default('master')];
const entries = kind.listOf(kind.value).default([]);

/** Trees from git. Each `gitfs_` and `git_pillar_` setting is the default for the remotes' option of that name. */
export const gitSettings = {
  fileserver_backend: texts.default(['roots']).describe('Where `salt://` is looked for, in order: `roots`, `gitfs`.'),
  git_timeout: kind.seconds.default(30).describe('A fetch that makes no progress for this many seconds is given up.'),

  gitfs_remotes: entries.describe('The repositories of `gitfs`, in the order searched, each with its options.'),
  gitfs_base: master.describe('The branch or tag that is the `base` environment.'),
  gitfs_root: text.describe("The repository's folder that is served."),
  gitfs_mountpoint: text.describe('The folder of `salt://` in which that appears.'),
  gitfs_saltenv: entries.describe('Environments with a `ref`, `root` or `mountpoint` of their own.'),
  gitfs_disable_saltenv_mapping: no.describe('Only `base` and those of `gitfs_saltenv` are environments.'),
  gitfs_fallback: text.describe('The branch or tag that serves an environment that a repository lacks.'),
  gitfs_ref_types: texts.default(['branch', 'tag', 'sha']).describe('What can be an environment, by precedence.'),
  gitfs_saltenv_whitelist: texts.default([]).describe('The only environments served: names, globs or regexes.'),
  gitfs_saltenv_blacklist: texts.default([]).describe('Environments that are not served.'),
  gitfs_update_interval: interval.describe('Seconds between two fetches.'),
  gitfs_refspecs: refspecs.describe('What is fetched. All under `refs/remotes/origin/` counts as a branch.'),
  gitfs_ssl_verify: yes.describe("Whether an HTTPS server's certificate is checked."),
  gitfs_user: text.describe('The user name for HTTPS.'),
  gitfs_password: text.describe('The password or token for HTTPS.'),
  gitfs_insecure_auth: no.describe('The password may be sent over plain HTTP.'),
  gitfs_privkey: text.describe("The file of the SSH key; else those of the master's user."),
  gitfs_pubkey: text.describe('The public half, which need not be given: ssh derives it.'),
  gitfs_passphrase: text.describe("That key's passphrase."),

  git_pillar_base: master.describe('The branch or tag of a `git` pillar that is the `base` environment.'),
  git_pillar_branch: master.describe('The branch or tag of a remote that names none.'),
  git_pillar_env: text.describe("The pillar environment of every remote; else its branch's."),
  git_pillar_root: text.describe("The repository's folder that holds the top file."),
  git_pillar_fallback: text.describe('The branch or tag that stands in for a missing one.'),
  git_pillar_includes: yes.describe("Remotes of one `git` entry and environment see each other's files."),
  git_pillar_update_interval: interval.describe('Seconds between two fetches.'),
  git_pillar_refspecs: refspecs.describe('As `gitfs_refspecs`, for pillar.'),
  git_pillar_ssl_verify: yes.describe('As `gitfs_ssl_verify`, for pillar.'),
  git_pillar_user: text.describe('As `gitfs_user`, for pillar.'),
  git_pillar_password: text.describe('As `gitfs_password`, for pillar.'),
  git_pillar_insecure_auth: no.describe('As `gitfs_insecure_auth`, for pillar.'),
  git_pillar_privkey: text.describe('As `gitfs_privkey`, for pillar.'),
  git_pillar_pubkey: text.describe('As `gitfs_pubkey`, for pillar.'),
  git_pillar_passphrase: text.describe('As `gitfs_passphrase`, for pillar.'),
};

export type GitSettings = z.output<z.ZodObject<typeof gitSettings>>;
