import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { flag, listsByName, optional, setting, text, texts, type ValuesOf } from './setting.ts';

const roots = () => listsByName('must map each environment to a list of folders');

const fileRootSettings = {
  file_roots: setting(
    roots,
    new Map([['base', ['/srv/salt']]]),
    'The folders of each environment. A folder may be a glob, which is expanded for each job. The environment ' +
      '`__env__` serves every name without an entry, with that name in place of `__env__` in its folders. Such a ' +
      'name cannot start with a dot or hold `/`, `*`, `?` or `[`. ' +
      'A master takes a snapshot of these, of `pillar_roots` and of the ' +
      'folders of `saltclass` and `file_tree` for each job that reads them. Such jobs are those in batches ' +
      'or with `--queue-offline`, the `state`, `cp`, `slsutil`, `saltutil.sync_*` and `cmd.script` ' +
      'functions, and any with `salt://` in an argument; never the `test` functions. The snapshot copies ' +
      'files of up to 16 MiB, up to 128 MiB in all or a tenth of the free space: pillar first, and then the ' +
      'smallest. It does not cover what a pillar template reads elsewhere, and a rollout halts if one reads ' +
      'an edited file with a `cp` function. Copies are removed `keep_jobs_seconds` after their last job, or ' +
      'after a week if that is sooner. The roots can hold a million files and folders.',
  ),
  file_ignore_regex: setting(texts, [], 'Paths in which one of these is found are not served.'),
  file_ignore_glob: setting(
    texts,
    [],
    'Paths that fit one of these patterns, with or without the root in front, are not served. Neither this nor `file_ignore_regex` applies to pillar.',
  ),
  fileserver_followsymlinks: setting(flag, true, 'Whether symbolic links in the roots are followed.'),
  fileserver_ignoresymlinks: setting(flag, false, 'Symbolic links in the roots count as absent.'),
  symlink_targets: setting(
    texts,
    [],
    'Folders outside the file or pillar roots that symbolic links in them may lead to. `[/]` allows any.',
  ),
};

const topSettings = {
  state_top: setting(text, 'top.sls', 'The name of the top file.'),
  state_top_saltenv: optional(text, 'The one environment whose top file is read.'),
  saltenv: optional(text, 'The one environment that state runs use.'),
  top_file_merging_strategy: setting(
    () => arg.oneOf('merge', 'same', 'merge_all'),
    'merge',
    "Where an environment's targets come from. `merge` takes its section in the top file of `base`, or else in its own. `same` takes its own top file, or else that of `default_top`. `merge_all` takes every top file, and joins the lists of a repeated target.",
  ),
  env_order: setting(texts, [], 'The order in which top files are read.'),
  default_top: setting(text, 'base', 'Under `same`, whose top file serves an environment without one.'),
  nodegroups: setting(() => arg.mapping, new Map(), 'Named target expressions.'),
  master_tops: setting(() => arg.mapping, new Map(), 'Sources of states beside the top file: `saltclass`.'),
  disable_tops: setting(texts, [], 'Kinds of `master_tops` that cannot be used.'),
  master_tops_first: setting(flag, false, "The states of `master_tops` come before the top file's."),
};

const pillarSettings = {
  pillar_roots: setting(
    roots,
    new Map([['base', ['/srv/pillar']]]),
    "Pillar's folders, by environment, written like `file_roots`. `__env__` serves the `pillarenv`, or else the `saltenv`, or else `base`.",
  ),
  pillarenv: optional(text, 'The one pillar environment to use, in place of all merged.'),
  pillarenv_from_saltenv: setting(flag, false, '`pillarenv` follows `saltenv`.'),
  pillar_source_merging_strategy: setting(
    () => arg.oneOf('smart', 'recurse', 'aggregate', 'overwrite', 'none'),
    'smart',
    'How pillar files that set the same key are merged. `smart` and `recurse` merge at every depth. `overwrite` and `aggregate` replace top-level values. With `none`, only the top file of `saltenv` is read.',
  ),
  pillar_merge_lists: setting(flag, false, 'Lists in pillar are joined, where the later would win.'),
  pillar_includes_override_sls: setting(flag, false, 'An included pillar file wins over its includer.'),
  pillar_safe_render_error: setting(flag, true, 'Why a pillar file failed is logged, not sent to the minion.'),
  pillar_opts: setting(
    flag,
    false,
    "Pillar holds the master's settings under `master`. It leaves out `store`, `vault`, `auth`, `header_dict`, `webhook`, logins in URLs, and names that end like `password`, `secret`, `token` or `api_key`. Any other secret there reaches every minion.",
  ),
  pillar_raise_on_missing: setting(flag, false, '`pillar.get` without a default fails for a missing key.'),
  ext_pillar: setting(
    () => z.array(arg.mapping, 'must be a list of sources, each a mapping'),
    [],
    'Further sources of pillar, such as `git`, `stack`, `vault`, `saltclass` and `cmd_json`.',
  ),
  ext_pillar_first: setting(flag, false, 'Pillar files see what `ext_pillar` gave, and win over it.'),
  ext_pillar_timeout: setting(
    () => arg.seconds.refine((seconds) => seconds > 0, 'must be more than 0'),
    60,
    'How long each entry of `ext_pillar` may take, in seconds. After that the pillar fails.',
  ),
  disable_pillars: setting(texts, [], 'Kinds of `ext_pillar` that cannot be used. Naming one fails the pillar.'),
  exclude_ext_pillar: setting(texts, [], 'Kinds of `ext_pillar` to pass over.'),
  decrypt_pillar: setting(() => arg.list(arg.value), [], 'Paths in pillar whose values are decrypted.'),
  decrypt_pillar_delimiter: setting(text, ':', 'What separates the keys of those paths.'),
  decrypt_pillar_default: setting(text, 'gpg', 'The renderer that decrypts a path that names none.'),
  decrypt_pillar_renderers: setting(texts, ['gpg'], 'The renderers that may decrypt.'),
};

/** File roots, top files and pillar: a master's, or a masterless minion's. */
export const treeSettings = { ...fileRootSettings, ...topSettings, ...pillarSettings };

export type TreeSettings = ValuesOf<typeof treeSettings>;
