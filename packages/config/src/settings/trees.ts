import * as z from 'zod';
import { kind } from './kinds.ts';

const fileRootSettings = {
  file_roots: kind.roots.default(new Map([['base', ['/srv/salt']]])).describe('The folders of each environment.'),
  file_ignore_regex: kind
    .listOf(kind.text)
    .default([])
    .describe('Paths in which one of these is found are not served.'),
  file_ignore_glob: kind.listOf(kind.text).default([]).describe('Paths that fit one of these patterns are not served.'),
  fileserver_followsymlinks: kind.flag.default(true).describe('Whether symbolic links in the roots are followed.'),
  fileserver_ignoresymlinks: kind.flag.default(false).describe('Symbolic links in the roots count as absent.'),
  symlink_targets: kind
    .listOf(kind.text)
    .default([])
    .describe('Folders outside the file or pillar roots that symbolic links in them may lead to.'),
};

const topSettings = {
  state_top: kind.text.default('top.sls').describe('The name of the top file.'),
  state_top_saltenv: kind.text.optional().describe('The one environment whose top file is read.'),
  saltenv: kind.text.optional().describe('The one environment that state runs use.'),
  top_file_merging_strategy: kind
    .oneOf('merge', 'same', 'merge_all')
    .default('merge')
    .describe("How the environments' top files are joined."),
  env_order: kind.listOf(kind.text).default([]).describe('The order in which top files are read.'),
  default_top: kind.text.default('base').describe('Under `same`, whose top file serves an environment without one.'),
  nodegroups: kind.mapping.default(new Map()).describe('Named target expressions.'),
  master_tops: kind.mapping.default(new Map()).describe('Sources of states beside the top file: `saltclass`.'),
  master_tops_first: kind.flag.default(false).describe("The states of `master_tops` come before the top file's."),
};

const pillarSettings = {
  pillar_roots: kind.roots.default(new Map([['base', ['/srv/pillar']]])).describe("Pillar's folders, by environment."),
  pillarenv: kind.text.optional().describe('The one pillar environment to use, in place of all merged.'),
  pillarenv_from_saltenv: kind.flag.default(false).describe('`pillarenv` follows `saltenv`.'),
  pillar_source_merging_strategy: kind
    .oneOf('smart', 'recurse', 'aggregate', 'overwrite', 'none')
    .default('smart')
    .describe('How pillar files that set the same key are merged.'),
  pillar_merge_lists: kind.flag.default(false).describe('Lists in pillar are joined, where the later would win.'),
  pillar_includes_override_sls: kind.flag.default(false).describe('An included pillar file wins over its includer.'),
  pillar_safe_render_error: kind.flag
    .default(true)
    .describe('Why a pillar file failed is logged, not sent to the minion.'),
  pillar_opts: kind.flag.default(false).describe("Pillar holds the master's settings under `master`."),
  pillar_raise_on_missing: kind.flag.default(false).describe('`pillar.get` without a default fails for a missing key.'),
  ext_pillar: z
    .array(kind.mapping, 'must be a list of sources, each a mapping')
    .default([])
    .describe('Further sources of pillar: `saltclass`, `git`, `file_tree`, `cmd_json` and `cmd_yaml`.'),
  ext_pillar_first: kind.flag.default(false).describe('Pillar files see what `ext_pillar` gave, and win over it.'),
  exclude_ext_pillar: kind.listOf(kind.text).default([]).describe('Kinds of `ext_pillar` to pass over.'),
  decrypt_pillar: kind.listOf(kind.value).default([]).describe('Paths in pillar whose values are decrypted.'),
  decrypt_pillar_delimiter: kind.text.default(':').describe('What separates the keys of those paths.'),
  decrypt_pillar_default: kind.text.default('gpg').describe('The renderer that decrypts a path that names none.'),
  decrypt_pillar_renderers: kind.listOf(kind.text).default(['gpg']).describe('The renderers that may decrypt.'),
};

/** File roots, top files and pillar: a master's, or a masterless minion's. */
export const treeSettings = { ...fileRootSettings, ...topSettings, ...pillarSettings };

export type TreeSettings = z.output<z.ZodObject<typeof treeSettings>>;
