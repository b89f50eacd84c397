import {
  applyEdit,
  arg,
  backupArg,
  type Context,
  defineFunction,
  defineState,
  type EditStep,
  editSteps,
  indentOf,
  inspectTarget,
  joinLines,
  lineArg,
  notFound,
  openExistingTarget,
  type Plan,
  pathArg,
  refused,
  runEdit,
  settled,
  type Target,
  type TextFile,
  withoutLeading,
} from '@saltern/kit';
import { compileRegex, type PyRegex } from '@saltern/text';
import * as z from 'zod';

const toggleArgs = {
  regex: arg.text.describe('A Python regular expression for the start of a line, without the comment character.'),
  char: lineArg
    .refine((char) => char.trim() !== '', 'must not be empty')
    .default('#')
    .describe('What starts a comment.'),
  backup: backupArg,
};

function mapLines(file: TextFile, edit: (text: string) => string): string {
  const lines = file.lines.map((line) => {
    const text = edit(line.text);
    return text === line.text ? line : { text, end: line.end };
  });
  return joinLines(file, lines);
}

const isComment = (text: string, char: string): boolean => text.trimStart().startsWith(char.trim());

function commentLines(file: TextFile, pattern: PyRegex, char: string): string {
  return mapLines(file, (text) => (!isComment(text, char) && pattern.match(text) ? char + text : text));
}

/** An indented comment is often an example, so it counts only when `indented` is set. */
function uncommentLines(file: TextFile, pattern: PyRegex, char: string, indented = false): string {
  return mapLines(file, (text) => {
    const indent = indented ? indentOf(text) : '';
    if (!text.startsWith(char, indent.length)) return text;
    const rest = text.slice(indent.length + char.length);
    return pattern.match(rest.trimStart()) || pattern.match(rest) ? indent + withoutLeading(rest, char) : text;
  });
}

function planToggle(target: Target, body: string, backup: string, did: string): Plan<EditStep> {
  const { path } = target.file;
  const steps = editSteps(target, body, { backup }).map((step) => ({ ...step, preview: { [path]: 'updated' } }));
  return { steps, would: `File ${path} is set to be updated`, did };
}

const commentState = defineState({
  doc: `Comments out the lines that start with a pattern.

It warns when the pattern matches only within a line, where nothing is commented.`,
  examples: ['/etc/fstab:\n  file.comment:\n    - regex: ^/swapfile'],
  args: z.object({
    name: pathArg,
    ...toggleArgs,
    ignore_missing: arg.flag.default(false).describe('It is no failure if no line matches, commented or not.'),
  }),
  inspect: ({ name }, context) => inspectTarget(context, name),
  plan({ regex, char, backup, ignore_missing }, target) {
    const { file } = target;
    if (file.bytes === undefined) return refused(notFound(target));
    const pattern = compileRegex(regex);
    const body = commentLines(file, pattern, char);
    if (body !== file.body) return planToggle(target, body, backup, 'Commented lines successfully');
    const holdsCommented = (text: string): boolean =>
      isComment(text, char) && pattern.match(withoutLeading(text.trimStart(), char)) !== undefined;
    if (file.lines.some(({ text }) => holdsCommented(text))) return settled('Pattern already commented');
    const unanchored = regex.replace(/^(\(\?[a-zA-Z]+\))?\^/, '$1').replace(/(?<!\\)\$$/, '');
    const anywhere = compileRegex(unanchored);
    const within = file.lines.filter(({ text }) => anywhere.search(text));
    if (within.some(({ text }) => !isComment(text, char))) {
      return { ...settled('No line starts with the pattern'), warnings: [`'${regex}' matches only within a line`] };
    }
    if (within.length > 0) return settled('Pattern already commented');
    return ignore_missing
      ? settled('Pattern not found and ignore_missing set to True')
      : refused(`${unanchored}: Pattern not found`);
  },
  apply: applyEdit,
});

const uncommentState = defineState({
  doc: `Takes the comment character off the lines that then start with a pattern.

An indented comment is taken only when no other line matches.`,
  examples: ['/etc/locale.gen:\n  file.uncomment:\n    - regex: en_GB.UTF-8'],
  args: z.object({ name: pathArg, ...toggleArgs }),
  inspect: ({ name }, context) => inspectTarget(context, name),
  plan({ regex, char, backup }, target) {
    const { file } = target;
    if (file.bytes === undefined) return refused(notFound(target));
    const pattern = compileRegex(regex);
    const isActive = (text: string): boolean => !isComment(text, char) && pattern.match(text.trimStart()) !== undefined;
    const hasActive = file.lines.some(({ text }) => isActive(text));
    const atMargin = uncommentLines(file, pattern, char);
    const body = atMargin !== file.body || hasActive ? atMargin : uncommentLines(file, pattern, char, true);
    if (body !== file.body) return planToggle(target, body, backup, 'Uncommented lines successfully');
    return hasActive ? settled('Pattern already uncommented') : refused(`${regex}: Pattern not found`);
  },
  apply: applyEdit,
});

const functionArgs = z.object({ path: pathArg, ...toggleArgs });

function toggle(context: Context, args: z.output<typeof functionArgs>, comments: boolean): string | boolean {
  const target = openExistingTarget(context, args.path);
  const body = (comments ? commentLines : uncommentLines)(target.file, compileRegex(args.regex), args.char);
  return runEdit(context, target, body, args) || false;
}

const toggling = (verb: string, comments: boolean) =>
  defineFunction({
    doc: `${verb} the lines that start with a pattern, and returns the diff, or False if there are none.`,
    args: functionArgs,
    run: (args, context) => toggle(context, args, comments),
  });

export const states = { comment: commentState, uncomment: uncommentState };

export const functions = {
  comment: toggling('Comments out', true),
  uncomment: toggling('Uncomments', false),
  comment_line: defineFunction({
    doc: '`file.comment` or `file.uncomment`, as `cmnt` says.',
    args: functionArgs.omit({ backup: true }).extend({
      cmnt: arg.flag.default(true).describe('Comment the lines out; False uncomments them.'),
      backup: backupArg,
    }),
    run: (args, context) => toggle(context, args, args.cmnt),
  }),
};
