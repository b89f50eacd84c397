import {
  applyEdit,
  arg,
  argsInOrder,
  backupArg,
  defineFunction,
  defineState,
  dryRunArg,
  type EditedLines,
  editSteps,
  type InspectContext,
  inspectTarget,
  joinLines,
  type Line,
  lineArg,
  notFound,
  openExistingTarget,
  pathArg,
  refused,
  runEdit,
  settled,
  showChangesArg,
  type TextFile,
} from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import { str, UserError } from '@saltern/values';
import * as z from 'zod';
import { accumulatorsOf, takeItems } from './accumulators.ts';
import { NO_CHANGES } from './replace.ts';
import { readTextSources, textSourceArgs } from './text-sources.ts';

const markerArg = lineArg.refine((marker) => marker !== '', 'must not be empty');

const leadingArgs = {
  marker_start: markerArg.default('#-- start managed zone --').describe('Text in the line that opens the block.'),
  marker_end: markerArg.default('#-- end managed zone --').describe('The text that closes the block.'),
  content: arg.text.default('').describe('What the block holds.'),
  append_if_not_found: arg.flag.default(false).describe('Add a missing block at the end.'),
  prepend_if_not_found: arg.flag.default(false).describe('Add a missing block at the start.'),
  backup: backupArg,
};

const trailingArgs = {
  show_changes: showChangesArg,
  append_newline: arg.flag.optional().describe('Add a newline to the content. By default, if it ends in none.'),
  insert_before_match: arg.text.optional().describe('Add a missing block before the first line that this matches.'),
  insert_after_match: arg.text.optional().describe('Add a missing block after the first line that this matches.'),
};

type BlockArgs = z.output<z.ZodObject<typeof leadingArgs & typeof trailingArgs>>;

const fault = (cause: string): UserError => new UserError(`Encountered error managing block: ${cause}`);

/** Salt's wording, with its two full stops. */
const markerFault = (cause: string): UserError => fault(`${cause}. See the log for details.`);

/** Where a block goes in a file that has none. */
function newPlace({ lines }: TextFile, args: BlockArgs): number {
  if (args.append_if_not_found) return lines.length;
  if (args.prepend_if_not_found) return 0;
  const pattern = args.insert_before_match || args.insert_after_match;
  const regex = pattern ? compileRegex(pattern) : undefined;
  const at = lines.findIndex(({ text }) => regex?.search(text));
  if (at < 0) throw markerFault('Cannot edit marked block. Markers were not found in file.');
  return args.insert_before_match ? at : at + 1;
}

function checkBlock(args: BlockArgs): void {
  const { append_if_not_found, prepend_if_not_found, insert_before_match, insert_after_match } = args;
  if ([append_if_not_found, prepend_if_not_found, insert_before_match, insert_after_match].filter(Boolean).length > 1) {
    throw fault(
      'Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted',
    );
  }
  // The next run would end the block there, and leave the rest of the content outside it for good.
  if (args.content.includes(args.marker_end)) throw fault(`The content holds the end marker '${args.marker_end}'`);
}

function replaceBlock(file: TextFile, args: BlockArgs): EditedLines {
  checkBlock(args);
  const { marker_start, marker_end, content } = args;
  const inner = ((args.append_newline ?? !content.endsWith('\n')) ? `${content}\n` : content).split(/\r?\n/);
  // Content that ends in no newline shares a line with the end marker.
  const tail = inner.pop() as string;
  const edited: (Line | string)[] = [];
  let [old, isFound]: [Line[] | undefined, boolean] = [undefined, false];
  for (const line of file.lines) {
    const endAt = line.text.indexOf(marker_end);
    if (old === undefined) {
      edited.push(line);
      if (line.text.includes(marker_start)) old = [];
    } else if (endAt < 0) old.push(line);
    else {
      const held: Line[] = old;
      const isRight = held.length === inner.length && inner.every((text, at) => held[at]?.text === text);
      for (const each of isRight ? held : inner) edited.push(each);
      edited.push({ ...line, text: tail + line.text.slice(endAt) });
      [old, isFound] = [undefined, true];
    }
  }
  if (old !== undefined) throw markerFault('Unterminated marked block. End of file reached before marker_end.');
  if (isFound) return edited;
  const at = newPlace(file, args);
  return [...file.lines.slice(0, at), marker_start, ...inner, tail + marker_end, ...file.lines.slice(at)];
}

/** The texts of the accumulators that name this state or, if none does, of all for the file. */
function accumulatedTexts(context: InspectContext, name: string): string[] {
  const all = [...accumulatorsOf(context, name).values()];
  const own = all.filter(({ consumers }) => consumers.has(context.state.id));
  return (own.length > 0 ? own : all).flatMap((accumulator) => takeItems(context, accumulator).map(str));
}

const blockState = defineState({
  doc: `Keeps the text between two markers in a file. The texts of \`file.accumulated\` and of sources follow \`content\`.

Content that holds the end marker is refused, since the block would grow with each run.`,
  examples: ['/etc/hosts:\n  file.blockreplace:\n    - content: 10.0.0.5 db\n    - append_if_not_found: True'],
  args: argsInOrder(
    `name marker_start marker_end source source_hash template sources source_hashes defaults context content`,
    { name: pathArg, ...leadingArgs, ...trailingArgs, ...textSourceArgs },
  ),
  async inspect(args, context) {
    const sources = (await readTextSources(args, context)) ?? [];
    const gathered = [...(args.content === '' ? [] : [args.content]), ...accumulatedTexts(context, args.name)];
    return { content: gathered.join('\n') + sources.join(''), target: await inspectTarget(context, args.name) };
  },
  plan(args, { content, target }) {
    const { file } = target;
    if (file.bytes === undefined) return refused(notFound(target));
    const steps = editSteps(target, joinLines(file, replaceBlock(file, { ...args, content })), args);
    if (steps.length === 0) return settled(NO_CHANGES);
    return { steps, would: 'Changes would be made', did: 'Changes were made' };
  },
  apply: applyEdit,
});

const blockFunction = defineFunction({
  doc: 'Replaces the text between two markers in a file, and returns the diff.',
  args: z.object({ path: pathArg, ...leadingArgs, dry_run: dryRunArg, ...trailingArgs }),
  run(args, context) {
    const target = openExistingTarget(context, args.path);
    return runEdit(context, target, joinLines(target.file, replaceBlock(target.file, args)), args);
  },
});

export const states = { blockreplace: blockState };
export const functions = { blockreplace: blockFunction };
