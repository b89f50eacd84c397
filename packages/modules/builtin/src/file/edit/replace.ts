import {
  applyEdit,
  arg,
  backupArg,
  defineFunction,
  defineState,
  dryRunArg,
  editSteps,
  inspectTarget,
  notFound,
  openExistingTarget,
  openTarget,
  pathArg,
  refused,
  runEdit,
  settled,
  showChangesArg,
  type TextFile,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { bufsizeArg, compileFilePattern, flagsArg, textToMatch } from './patterns.ts';

const replaceArgs = {
  pattern: arg.text.describe('A Python regular expression.'),
  repl: arg.text.describe('The replacement, in which `\\1` and `\\g<name>` stand for groups.'),
  count: arg.integer.default(0).describe('How many matches to replace; 0 is all.'),
  flags: flagsArg,
  bufsize: bufsizeArg,
  append_if_not_found: arg.flag.default(false).describe('Where nothing matches, add a line at the end.'),
  prepend_if_not_found: arg.flag.default(false).describe('Where nothing matches, add a line at the start.'),
  not_found_content: arg.text.optional().describe('The line to add, if it is not `repl`.'),
  backup: backupArg,
  show_changes: showChangesArg,
  ignore_if_missing: arg.flag.default(false).describe('A missing file is no failure.'),
  backslash_literal: arg.flag.default(false).describe('Backslashes in `repl` are plain text.'),
};

type ReplaceArgs = z.output<z.ZodObject<typeof replaceArgs>>;

const holdsLines = (text: string, content: string): boolean =>
  `\n${text.replaceAll('\r\n', '\n')}\n`.includes(`\n${content.replace(/\r?\n$/, '')}\n`);

/** The body of the file after the replacement. */
function replaceIn(file: TextFile, args: ReplaceArgs): string {
  const { pattern, repl, append_if_not_found: appends, prepend_if_not_found: prepends } = args;
  if (appends && prepends) throw new UserError('Only one of append and prepend_if_not_found is permitted');
  const regex = compileFilePattern(pattern, args.flags);
  const { text, newline, toBody } = textToMatch(file, pattern, args.backslash_literal ? '' : repl);
  if (regex.search(text))
    return toBody(regex.replace(text, args.backslash_literal ? repl.replaceAll('\\', '\\\\') : repl, args.count));
  const content = args.not_found_content ?? repl;
  if (!(appends || prepends) || holdsLines(text, content)) return file.body;
  if (prepends) return toBody(content + newline + text);
  return toBody((text === '' || text.endsWith('\n') ? text : text + newline) + content + newline);
}

export const NO_CHANGES = 'No changes needed to be made';

const replaceState = defineState({
  doc: `Replaces what a regular expression matches in a file.

The pattern is Python's. \`\\w\`, \`\\d\` and \`\\s\` are ASCII unless \`flags\` has \`UNICODE\`. A CRLF file is matched as if it had LF, unless the pattern or the replacement mentions \`\\r\`. A byte order mark stays, and \`^\` matches behind it.

This and every other state that edits lines keeps the bytes of the lines that it does not touch. New lines are UTF-8, and end as the file's first line does. A file over 400 MiB, one with null bytes such as UTF-16, and anything but a regular file is refused.

The edit is written whole or not at all, with the old owner and mode. If the file has changed since it was read, the state fails and leaves it. A file with several hard links is written in place, so that all its names show the change.`,
  examples: [
    '/etc/app.conf:\n  file.replace:\n    - pattern: ^port .*\n    - repl: port 80',
    `allow no passwords:
  file.replace:
    - name: /etc/ssh/sshd_config
    - pattern: '^#?PasswordAuthentication .*'
    - repl: PasswordAuthentication no
    - append_if_not_found: True`,
  ],
  args: z.object({ name: pathArg, ...replaceArgs }),
  inspect: ({ name }, context) => inspectTarget(context, name),
  plan(args, target) {
    const { file } = target;
    if (file.bytes === undefined) return args.ignore_if_missing ? settled(NO_CHANGES) : refused(notFound(target));
    const steps = editSteps(target, replaceIn(file, args), args);
    if (steps.length === 0) return settled(NO_CHANGES);
    return { steps, would: 'Changes would have been made', did: 'Changes were made' };
  },
  apply: applyEdit,
});

const { show_changes, ignore_if_missing, backslash_literal, ...leadingArgs } = replaceArgs;

const replaceFunction = defineFunction({
  doc: 'Replaces what a regular expression matches in a file, and returns the diff.',
  examples: ["salt '*' file.replace /etc/app.conf '^port .*' 'port 80'"],
  args: z.object({
    path: pathArg,
    ...leadingArgs,
    dry_run: dryRunArg,
    search_only: arg.flag.default(false).describe('Only return whether the pattern matches.'),
    show_changes,
    ignore_if_missing,
    preserve_inode: arg.flag.optional().describe('Write into the file itself. By default, if it has other names.'),
    backslash_literal,
  }),
  run(args, context) {
    const target = (args.ignore_if_missing ? openTarget : openExistingTarget)(context, args.path);
    const { file } = target;
    if (file.bytes === undefined) return false;
    if (!args.search_only) return runEdit(context, target, replaceIn(file, args), args);
    return compileFilePattern(args.pattern, args.flags).search(textToMatch(file, args.pattern).text) !== undefined;
  },
});

export const states = { replace: replaceState };
export const functions = { replace: replaceFunction };
