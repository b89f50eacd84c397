import { arg, argsInOrder, fetchArgs, ownerArgs, signatureArgs } from '@saltern/kit';
import * as z from 'zod';

const USUAL_TRIM = 100;

export const sharedArgs = {
  archive_format: arg.text.optional().describe('`tar` or `zip`, where the name does not tell.'),
  password: arg.text.optional().describe('The password of a zip file.'),
  extract_perms: arg.flag.default(true).describe('Give the files of a zip file the modes that it holds.'),
  trim_output: z
    .union([z.boolean(), arg.integer], 'must be True, False or a number')
    .transform((given) => (given === true ? USUAL_TRIM : given || undefined))
    .meta({ type: 'boolean or integer' })
    .optional()
    .describe(`List only this many of the extracted files; True stands for ${USUAL_TRIM}.`),
};

const ORDER = `name source source_hash source_hash_name source_hash_update skip_files_list_verify skip_verify password options
  list_options force overwrite clean clean_parent user group if_missing trim_output use_cmd_unzip extract_perms
  enforce_toplevel enforce_ownership_on archive_format use_etag signature source_hash_sig signed_by_any signed_by_all keyring
  gnupghome sig_backend`;

export const extractedArgs = argsInOrder(ORDER, {
  name: arg.text.describe('The directory to extract into, by its absolute path.'),
  source: arg.of('URL', 'list of URLs').describe('A tar or zip file, as for `file.managed`.'),
  ...fetchArgs,
  ...signatureArgs,
  source_hash_update: arg.flag.default(false).describe('Extract again when the archive has changed since last time.'),
  skip_files_list_verify: arg.flag.default(false).describe('Look for no missing files while the archive is the same.'),
  keep_source: arg.flag.optional().describe('With False, a downloaded archive is not kept in the cache.'),
  keep: arg.flag.optional().describe('An older name for `keep_source`.'),
  options: arg.text.default('').describe(`Options of tar or unzip, and for tar the members to take.

For tar there are \`--strip-components\`, \`--exclude\`, \`--transform\`, and the options for wildcards, owners, modes, times and old files. For zip there are \`-j\`, \`-n\`, \`-o\`, \`-q\` and \`-u\`. One that cannot be obeyed is refused.`),
  list_options: arg.ignored(''),
  use_cmd_unzip: arg.ignored(null, true, false),
  force: arg.flag.default(false).describe('Remove what is of another kind than the member that goes there.'),
  overwrite: arg.flag.default(false).describe('Extract on every run.'),
  clean: arg.flag.default(false).describe("Before extracting, remove the archive's top-level files and folders."),
  clean_parent: arg.flag.default(false).describe('Before extracting, remove all of `name`.'),
  ...ownerArgs,
  enforce_ownership_on: arg.text.optional().describe("The path under `name` that gets the owner; else the archive's."),
  if_missing: arg.text.optional().describe('Do nothing if this path exists.'),
  enforce_toplevel: arg.flag.default(true).describe('Refuse an archive that is not all in one folder.'),
  ...sharedArgs,
});

export type ExtractedArgs = z.output<typeof extractedArgs>;
