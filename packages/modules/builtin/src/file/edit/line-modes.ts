import { arg, type EditedLines, indentOf, type Line, linesOfText, showChangesArg } from '@saltern/kit';
import { compileRegex, type PyRegex } from '@saltern/text';
import { UserError, unlessUserError } from '@saltern/values';
import * as z from 'zod';

export const lineArgs = {
  content: arg.text.optional().describe('The line.'),
  match: arg.text.optional().describe('A fragment or regular expression for the line to replace or delete.'),
  mode: arg.text.optional().describe('`ensure`, `insert`, `replace` or `delete`.'),
  location: z.enum(['start', 'end'], 'must be start or end').optional().describe('Where `insert` puts the line.'),
  before: arg.text.optional().describe('A fragment or regular expression for the one line that is to follow.'),
  after: arg.text.optional().describe('A fragment or regular expression for the one line that is to precede.'),
  show_changes: showChangesArg,
  backup: arg.of('boolean').default(false).describe('Keep a copy of the file, with the time as its suffix.'),
  quiet: arg.flag.default(false).describe('A missing file is no failure.'),
  indent: arg.flag.default(true).describe('Indent the line as its neighbour is.'),
};

type LineEdit = z.output<z.ZodObject<typeof lineArgs>>;

/** An expression such as `foo(` is none, and is still good as a fragment. */
const asRegex = (expression: string): PyRegex | undefined => unlessUserError(() => compileRegex(expression));

/** The indexes of the lines that hold the expression, as plain text or as a regular expression. */
function find(lines: readonly Line[], expression: string): number[] {
  const regex = asRegex(expression);
  return lines.flatMap(({ text }, at) => (text.includes(expression) || regex?.search(`${text}\n`) ? [at] : []));
}

class LineEditor {
  private readonly content: readonly string[];

  constructor(
    private readonly lines: readonly Line[],
    private readonly edit: LineEdit,
  ) {
    this.content = linesOfText(edit.content ?? '');
  }

  /** As in Salt, each run takes only the first line that matches, along with its exact copies. */
  delete(): EditedLines {
    const doomed = this.lines[this.firstMatch() ?? -1];
    return this.lines.filter(({ text }) => text !== doomed?.text);
  }

  replace(): EditedLines {
    const at = this.firstMatch();
    return at === undefined ? this.lines : this.put(at, at, 1);
  }

  insert(): EditedLines {
    const { location, before, after } = this.edit;
    if (location) {
      if (this.lines.some((_, at) => this.standsAt(at))) return this.lines;
      return location === 'start' ? this.put(0, -1) : this.put(this.lines.length, -1);
    }
    if (!before && !after)
      throw new UserError('On insert either "location" or "before/after" conditions are required.');
    const [afterAt, beforeAt] = this.anchors();
    return beforeAt === undefined ? this.putAfter(afterAt as number) : this.putBefore(beforeAt, beforeAt);
  }

  ensure(): EditedLines {
    if (!this.edit.before && !this.edit.after) {
      throw new UserError(
        'Wrong conditions? Unable to ensure line without knowing where to put it before and/or after.',
      );
    }
    const [afterAt, beforeAt] = this.anchors();
    if (beforeAt === undefined) return this.putAfter(afterAt as number);
    if (afterAt === undefined) return this.putBefore(beforeAt, beforeAt - 1);
    const between = beforeAt - afterAt - 1;
    if (between === this.content.length && this.standsAt(afterAt + 1)) return this.lines;
    if (between < 0) throw new UserError('The line that "before" matches does not follow the one that "after" matches');
    if (between > 1) throw new UserError('Found more than one line between boundaries "before" and "after".');
    return this.put(afterAt + 1, afterAt, between);
  }

  private firstMatch(): number | undefined {
    const expression = this.edit.match || this.content[0];
    if (!expression) throw new UserError("One of 'match' and 'content' is required");
    return find(this.lines, expression)[0];
  }

  /** The lines that `after` and `before` match. The content's own line is no anchor, or no second run could pass. */
  private anchors(): (number | undefined)[] {
    const found = (['after', 'before'] as const).map((name) => {
      const all = this.edit[name] ? find(this.lines, this.edit[name]) : undefined;
      return { name, all: all && all.length > 1 ? all.filter((at) => !this.standsAt(at)) : all };
    });
    if (found.every(({ all }) => !all?.length)) throw new UserError('Neither before or after was found in file');
    return found.map(({ name, all }) => {
      if (all === undefined || all.length === 1) return all?.[0];
      throw new UserError(
        `Found ${all.length > 1 ? 'more' : 'less'} than expected occurrences in "${name}" expression`,
      );
    });
  }

  private standsAt(start: number): boolean {
    return this.content.every((text, at) => this.lines[start + at]?.text.trim() === text.trim());
  }

  private putAfter(anchor: number): EditedLines {
    return this.standsAt(anchor + 1) ? this.lines : this.put(anchor + 1, anchor);
  }

  private putBefore(anchor: number, model: number): EditedLines {
    return this.standsAt(anchor - this.content.length) ? this.lines : this.put(anchor, model);
  }

  /** Puts the content at an index, in place of `replaced` lines, and indented as the line `model` is. */
  private put(at: number, model: number, replaced = 0): EditedLines {
    const [first = '', ...rest] = this.content;
    const pattern = this.edit.indent ? this.lines[model] : undefined;
    const text = pattern ? indentOf(pattern.text) + first.trimStart() : first;
    const old = replaced > 0 ? this.lines[at] : undefined;
    return [...this.lines.slice(0, at), old ? { ...old, text } : text, ...rest, ...this.lines.slice(at + replaced)];
  }
}

export function editLine(lines: readonly Line[], edit: LineEdit): EditedLines {
  const mode = edit.mode?.toLowerCase();
  if (!mode) throw new UserError('Mode was not defined. How to process the file?');
  if (mode !== 'insert' && mode !== 'ensure' && mode !== 'replace' && mode !== 'delete') {
    throw new UserError(`Unknown mode: "${mode}"`);
  }
  if (mode !== 'delete' && edit.content === undefined)
    throw new UserError("Content can only be empty if mode is ['delete']");
  return new LineEditor(lines, { ...edit, content: edit.content === '' ? '\n' : edit.content })[mode]();
}
