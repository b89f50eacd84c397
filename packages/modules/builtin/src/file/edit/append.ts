import { dirname } from 'node:path';
import {
  applyEdit,
  arg,
  argsInOrder,
  defineFunction,
  defineState,
  type EditedLines,
  type EditStep,
  type InspectContext,
  inspectTarget,
  isDirectory,
  linesOfText,
  makedirsArg,
  openTarget,
  type Plan,
  pathArg,
  settled,
  shownDiff,
  type TextFile,
  textOf,
  withLines,
} from '@saltern/kit';
import { diffLines, unifiedDiff } from '@saltern/text';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { readTextSources, textSourceArgs } from './text-sources.ts';

const ORDER = 'name text makedirs source source_hash template sources source_hashes defaults context';

const additionArgs = argsInOrder(ORDER, {
  name: pathArg,
  text: arg.list(arg.text).optional().describe('The text, or a list of texts of which each is looked for by itself.'),
  makedirs: makedirsArg,
  ...textSourceArgs,
  ignore_whitespace: arg.flag.default(true).describe('Text that differs only in its blanks counts as present.'),
});

type AdditionArgs = z.output<typeof additionArgs>;

async function inspect(args: AdditionArgs, context: InspectContext) {
  const texts = (await readTextSources(args, context)) ?? args.text;
  if (texts === undefined) throw new UserError("One of 'text', 'source' and 'sources' is required");
  const target = await inspectTarget(context, args.name);
  return { ...target, texts, hasFolder: isDirectory(context.host.files, dirname(target.file.path)) };
}

/** Whether the line is these words, with any blanks or none around them. */
function consistsOf(line: string | undefined, words: readonly string[]): boolean {
  let rest = line?.trimStart();
  for (const word of words) rest = rest?.startsWith(word) ? rest.slice(word.length).trimStart() : undefined;
  return rest === '';
}

const isFilled = (line: string): boolean => line.trim() !== '';

/** The lines of those texts that the file does not hold. */
function missingLines(file: TextFile, texts: readonly string[], ignoreWhitespace: boolean): string[] {
  const lines = file.lines.map(textOf);
  const [filled, whole] = ignoreWhitespace ? [lines.filter(isFilled), ''] : [[], `${lines.join('\n')}\n`];
  const isPresent = (text: readonly string[]): boolean => {
    if (!ignoreWhitespace) return whole.includes(text.join('\n'));
    const wanted = text.filter(isFilled).map((line) => line.trim().split(/\s+/));
    const startsAt = (start: number): boolean => wanted.every((words, at) => consistsOf(filled[start + at], words));
    return wanted.length === 0 || filled.some((_, start) => startsAt(start));
  };
  return texts.map(linesOfText).flatMap((text) => (isPresent(text) ? [] : text));
}

function planAddition(
  { makedirs }: AdditionArgs,
  facts: Awaited<ReturnType<typeof inspect>>,
  { verb, lines, makeDiff }: { verb: string; lines: EditedLines; makeDiff: (body: string) => string },
): Plan<EditStep> {
  const { file, hasFolder } = facts;
  const [count, isNew] = [lines.length - file.lines.length, file.bytes === undefined];
  if (count === 0 && !isNew) return settled(`File ${file.path} is in correct state`);
  const rewrite = withLines(file, lines);
  const changes = { diff: shownDiff(facts, () => makeDiff(rewrite.body)) };
  return {
    steps: [{ rewrite, makedirs, changes, preview: isNew ? { new: file.path } : changes }],
    would: `File ${file.path} is set to be ${isNew ? 'created' : 'updated'}`,
    did: `${verb} ${count} lines`,
    unmet: hasFolder || makedirs ? undefined : `Directory not present to touch file ${file.path}`,
  };
}

const appendState = defineState({
  doc: 'Adds text to the end of a file unless the file holds it somewhere. A missing file is created.',
  examples: ['/etc/motd:\n  file.append:\n    - text: Managed by Saltern'],
  args: additionArgs,
  inspect,
  plan(args, facts) {
    const { file, texts } = facts;
    const lines = [...file.lines, ...missingLines(file, texts, args.ignore_whitespace)];
    // Salt's diff for this state alone has an empty line after each header.
    const makeDiff = (): string => diffLines(file.lines.map(textOf), lines.map(textOf)).join('\n');
    return planAddition(args, facts, { verb: 'Appended', lines, makeDiff });
  },
  apply: applyEdit,
});

function missingHeader(file: TextFile, texts: readonly string[]): string[] {
  const header = texts.flatMap(linesOfText);
  return header.every((line, index) => file.lines[index]?.text === line) ? [] : header;
}

const prependState = defineState({
  doc: 'Adds text to the start of a file unless the file holds it somewhere. A missing file is created.',
  examples: ["/etc/app.conf:\n  file.prepend:\n    - text: '# Do not edit'\n    - header: True"],
  args: argsInOrder(`${ORDER} header`, {
    ...additionArgs.shape,
    header: arg.flag.default(false).describe('The text counts as present only if the file starts with exactly it.'),
  }),
  inspect,
  plan(args, facts) {
    const { file, texts } = facts;
    const added = args.header ? missingHeader(file, texts) : missingLines(file, texts, args.ignore_whitespace);
    const makeDiff = (body: string): string => unifiedDiff(file.body, body);
    return planAddition(args, facts, { verb: 'Prepended', lines: [...added, ...file.lines], makeDiff });
  },
  apply: applyEdit,
});

const addingTo = (end: 'end' | 'start', verb: string) =>
  defineFunction({
    doc: `Adds lines to the ${end} of a file, whether or not it holds them.`,
    args: z.object({ path: pathArg, args: arg.list(arg.text).describe('The lines to add.') }),
    rest: 'args',
    run({ path, args }, context) {
      const { file } = openTarget(context, path);
      const added = args.flatMap((text) => linesOfText(`${text}\n`));
      const lines = end === 'end' ? [...file.lines, ...added] : [...added, ...file.lines];
      applyEdit({ rewrite: withLines(file, lines) }, context);
      return `${verb} ${args.length} lines to "${file.path}"`;
    },
  });

export const states = { append: appendState, prepend: prependState };
export const functions = {
  append: { ...addingTo('end', 'Wrote'), examples: ["salt '*' file.append /etc/motd 'Maintenance on Friday'"] },
  prepend: addingTo('start', 'Prepended'),
};
