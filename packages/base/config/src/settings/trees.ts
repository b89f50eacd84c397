import { kind, refuse } from './kinds.ts';
import { optional, setting, type ValuesOf } from './setting.ts';

const fileRootSettings = {
  file_roots: setting(kind.roots, new Map([['base', ['/srv/salt']]]), 'The folders of each environment.'),
  file_ignore_regex: setting(kind.texts, [], 'Paths in which one of these is found are not served.'),
  file_ignore_glob: setting(kind.texts, [], 'Paths that fit one of these patterns are not served.'),
  fileserver_followsymlinks: setting(kind.flag, true, 'Whether symbolic links in the roots are followed.'),
  fileserver_ignoresymlinks: setting(kind.flag, false, 'Symbolic links in the roots count as absent.'),
  symlink_targets: setting(
    kind.texts,
    [],
    'Folders outside the file or pillar roots that symbolic links in them may lead to.',
  ),
};

const topSettings = {
  state_top: setting(kind.text, 'top.sls', 'The name of the top file.'),
  state_top_saltenv: optional(kind.text, 'The one environment whose top file is read.'),
  saltenv: optional(kind.text, 'The one environment that state runs use.'),
  top_file_merging_strategy: setting(
    kind.oneOf('merge', 'same', 'merge_all'),
    'merge',
    "How the environments' top files are joined.",
  ),
  env_order: setting(kind.texts, [], 'The order in which top files are read.'),
  default_top: setting(kind.text, 'base', 'Under `same`, whose top file serves an environment without one.'),
  nodegroups: setting(kind.mapping, new Map(), 'Named target expressions.'),
  master_tops: setting(kind.mapping, new Map(), 'Sources of states beside the top file: `saltclass`.'),
  master_tops_first: setting(kind.flag, false, "The states of `master_tops` come before the top file's."),
};

const pillarSettings = {
  pillar_roots: setting(kind.roots, new Map([['base', ['/srv/pillar']]]), "Pillar's folders, by environment."),
  pillarenv: optional(kind.text, 'The one pillar environment to use, in place of all merged.'),
  pillarenv_from_saltenv: setting(kind.flag, false, '`pillarenv` follows `saltenv`.'),
  pillar_source_merging_strategy: setting(
    kind.oneOf('smart', 'recurse', 'aggregate', 'overwrite', 'none'),
    'smart',
    'How pillar files that set the same key are merged.',
  ),
  pillar_merge_lists: setting(kind.flag, false, 'Lists in pillar are joined, where the later would win.'),
  pillar_includes_override_sls: setting(kind.flag, false, 'An included pillar file wins over its includer.'),
  pillar_safe_render_error: setting(kind.flag, true, 'Why a pillar file failed is logged, not sent to the minion.'),
  pillar_opts: setting(kind.flag, false, "Pillar holds the master's settings under `master`."),
  pillar_raise_on_missing: setting(kind.flag, false, '`pillar.get` without a default fails for a missing key.'),
  ext_pillar: setting(
    kind.of('list', (given) =>
      Array.isArray(given) ? given.map(kind.mapping.read) : refuse('must be a list of sources, each a mapping'),
    ),
    [],
    'Further sources of pillar: `saltclass`, `git`, `file_tree`, `cmd_json` and `cmd_yaml`.',
  ),
  ext_pillar_first: setting(kind.flag, false, 'Pillar files see what `ext_pillar` gave, and win over it.'),
  exclude_ext_pillar: setting(kind.texts, [], 'Kinds of `ext_pillar` to pass over.'),
  decrypt_pillar: setting(kind.listOf(kind.value), [], 'Paths in pillar whose values are decrypted.'),
  decrypt_pillar_delimiter: setting(kind.text, ':', 'What separates the keys of those paths.'),
  decrypt_pillar_default: setting(kind.text, 'gpg', 'The renderer that decrypts a path that names none.'),
  decrypt_pillar_renderers: setting(kind.texts, ['gpg'], 'The renderers that may decrypt.'),
};

/** File roots, top files and pillar: a master's, or a masterless minion's. */
export const treeSettings = { ...fileRootSettings, ...topSettings, ...pillarSettings };

export type TreeSettings = ValuesOf<typeof treeSettings>;
