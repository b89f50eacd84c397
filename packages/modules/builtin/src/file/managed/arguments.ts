import {
  arg,
  argsInOrder,
  encodingArgs,
  fetchArgs,
  makedirsArg,
  modeArg,
  modeOrKeepArg,
  ownerArgs,
  signatureArgs,
  templateArgs,
  windowsArgs,
} from '@saltern/kit';
import type * as z from 'zod';
import { flagsArg } from './flags.ts';
import { ignoringArgs } from './ignored-changes.ts';
import { labelArg } from './selinux.ts';

/** What all states that write whole files take. */
export const writingArgs = {
  backup: arg.text
    .optional()
    .describe(
      '`minion` keeps a copy of the old file in `file_backup/` in the cache, unless it held a sealed value. The default is the setting `backup_mode`.',
    ),
  show_changes: arg.flag.default(true).describe('Report a diff.'),
};

export const checkArgs = {
  check_cmd: arg
    .list(arg.text)
    .default([])
    .describe(`A shell command that gets a copy of the new file as its last argument, and must accept it.

It runs in \`/bin/sh\`, only when the contents are to change, and never in a preview.`),
  tmp_dir: arg.text.optional().describe('The folder for the copy that `check_cmd` gets.'),
  tmp_ext: arg.text.optional().describe("What that copy's name ends in, such as `.conf`."),
};

export const managedArgs = argsInOrder(
  `name source source_hash source_hash_name keep_source user group mode attrs template makedirs dir_mode context
  replace defaults backup show_changes create contents tmp_dir tmp_ext contents_pillar contents_grains contents_newline
  contents_delimiter encoding encoding_errors allow_empty follow_symlinks check_cmd skip_verify selinux win_owner
  win_perms win_deny_perms win_inheritance win_perms_reset verify_ssl use_etag signature source_hash_sig signed_by_any
  signed_by_all keyring gnupghome ignore_ordering ignore_whitespace ignore_comment_characters new_file_diff sig_backend`,
  {
    name: arg.text.describe('The file, by its absolute path.'),
    source: arg
      .of('URL', 'list of URLs')
      .optional()
      .describe(`A salt://, http(s):// or file:// URL or an absolute path; of a list, the first that exists.

A download needs \`source_hash\`, \`skip_verify\` or \`use_etag\`. It follows at most 10 redirects, and takes no login on to another server.`),
    ...fetchArgs,
    ...signatureArgs,
    keep_source: arg.flag.default(true).describe('Keep a downloaded source in the cache.'),
    contents: arg.of('text', 'list of texts').optional().describe('The text of the file, or a list of its lines.'),
    contents_pillar: arg
      .list(arg.text)
      .optional()
      .describe('The pillar key, or keys, whose values are the contents. A null value fails the state.'),
    contents_grains: arg
      .list(arg.text)
      .optional()
      .describe('The grain, or grains, whose values are the contents. A null value fails the state.'),
    contents_newline: arg.flag.default(true).describe('End such contents with a newline.'),
    contents_delimiter: arg.text.default(':').describe('What separates the levels of those keys.'),
    allow_empty: arg.flag.default(true).describe('Accept such contents when they are empty.'),
    ...templateArgs,
    ...encodingArgs,
    ...ownerArgs,
    mode: modeOrKeepArg
      .optional()
      .describe("The permissions in octal, or `keep` for the source's. Like `chmod`, it sets the mask of an ACL."),
    attrs: flagsArg.optional().describe('The flags that `lsattr` is to show, such as `i`.'),
    makedirs: makedirsArg,
    dir_mode: modeArg.optional().describe('The mode of the folders that `makedirs` creates; else derived from `mode`.'),
    replace: arg.flag.default(true).describe('With False, a file that exists keeps its contents.'),
    create: arg.flag.default(true).describe('With False, a file that does not exist is left so.'),
    follow_symlinks: arg.flag.default(true).describe('With False, a symbolic link at `name` is replaced by the file.'),
    ...writingArgs,
    show_diff: arg.flag.optional().describe('An older name for `show_changes`.'),
    new_file_diff: arg.flag.default(false).describe("Report a new file's lines as a diff."),
    ...ignoringArgs,
    ...checkArgs,
    selinux: labelArg
      .optional()
      .describe(`The parts of its SELinux label: \`seuser\`, \`serole\`, \`setype\`, \`serange\`.

They are recorded with \`semanage\`. Without that program the state warns that a relabelling will reset them.`),
    ...windowsArgs,
    win_perms_reset: arg.ignored(false),
    variables: arg.mapping
      .default(new Map())
      .describe('Any other argument is a variable for the template. One that it does not mention gets a warning.'),
  },
);

export type ManagedArgs = z.output<typeof managedArgs>;
