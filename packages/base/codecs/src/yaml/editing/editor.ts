import { isCollection, isMapping, type Value } from '@saltern/values';
import { toYaml, type YamlOptions } from '../write.ts';
import type { ScalarStyle } from '../write-scalar.ts';
import { type Entry, layoutOf, type Node, type Span } from './layout.ts';
import { isSame, listSteps, mappingSteps } from './steps.ts';

const STYLES: Partial<Record<Node['type'], ScalarStyle>> = {
  'single-quoted-scalar': "'",
  'double-quoted-scalar': '"',
  'block-scalar': '|',
};

const REST_OF_LINE = /[^\r\n]*/y;
const NEXT_LINE = /[^\n]*\n/y;
const SPACES = /[ \t]*/y;
const COMMENT = /[ \t]+#[^\r\n]*/y;
const BLOCK_SCALAR_HEADER = /[ \t]+[|>]\S*/y;
const COMMENT_LINE = /[ \t]*(?:#[^\n]*)?\r?\n/y;

const isEmpty = (value: Value): boolean => isCollection(value) && [...value].length === 0;

/** An entry that stays, with the new ones that follow it. */
interface Kept {
  readonly entry: Entry;
  readonly added: Value[];
}

/** Replaces those parts of a text whose values differ. The text must end in a newline. */
class Editor {
  private readonly splices: (Span & { readonly text: string })[] = [];
  private readonly lineEnd: string;
  /** For what is new, which is indented as the rest is. */
  private readonly options: YamlOptions;

  constructor(
    private readonly text: string,
    private readonly read: (text: string) => Value,
    options: YamlOptions,
  ) {
    this.lineEnd = /\r?\n/.exec(text)?.[0] ?? '\n';
    const indent = /^( *)[^\s#-].*:(?: +#.*)?\r?\n\1( +)[^\s#]/m.exec(text)?.[2]?.length ?? options.indent;
    const indentLists = /^( *)[^\s#-].*:(?: +#.*)?\r?\n\1 +- /m.test(text);
    this.options = { ...options, indent, indentLists, width: -1, flow: false, explicitStart: false };
  }

  edit(before: Value, after: Value): string {
    const { text } = this;
    const root = layoutOf(text);
    if (!root) this.splice(text.length, text.length, toYaml(after, this.options));
    else if (!this.changeEntries(root, before, after))
      this.splice(root.start, root.end, toYaml(after, this.options).trimEnd());
    else if (isEmpty(after)) this.splice(this.below(root.end), this.below(root.end), toYaml(after));
    let done = 0;
    const parts = this.splices
      .sort((one, other) => one.start - other.start || one.end - other.end)
      .map((splice) => {
        const part = text.slice(done, Math.max(done, splice.start)) + splice.text;
        done = Math.max(done, splice.end);
        return part;
      });
    return parts.join('') + text.slice(done);
  }

  private splice(start: number, end: number, text = '', column = 0): void {
    const indented = text.replace(/\n(?=[^\n])/g, `\n${' '.repeat(column)}`);
    this.splices.push({ start, end, text: indented.replaceAll('\n', this.lineEnd) });
  }

  /** Where the pattern ends, if it fits here. */
  private past(pattern: RegExp, at: number): number {
    pattern.lastIndex = at;
    return pattern.test(this.text) ? pattern.lastIndex : at;
  }

  private below(at: number): number {
    return this.past(NEXT_LINE, at);
  }

  private columnOf(at: number): number {
    return at === 0 ? 0 : at - 1 - this.text.lastIndexOf('\n', at - 1);
  }

  private beforeSpaces(at: number): number {
    let start = at;
    while (this.text[start - 1] === ' ') start--;
    return start;
  }

  private startsLine(at: number): boolean {
    return (this.text[this.beforeSpaces(at) - 1] ?? '\n') === '\n';
  }

  private hasOwnLines({ start, end, comma }: Entry): boolean {
    const last = comma?.end ?? end;
    return this.startsLine(start) && this.past(COMMENT_LINE, last) > last;
  }

  private keyOf({ key }: Entry): Value | undefined {
    const written = key ? this.text.slice(key.start, key.end) : '';
    return written === '<<' ? undefined : this.read(written);
  }

  /** False if the value cannot be reached by changing the entries that are there. */
  private changeEntries(node: Node, before: Value, after: Value): boolean {
    const { entries } = node;
    const inFlow = node.type === 'flow-collection';
    const steps =
      isMapping(before) && isMapping(after)
        ? mappingSteps(
            entries.map((entry) => this.keyOf(entry)),
            before,
            after,
          )
        : Array.isArray(before) && Array.isArray(after) && before.length === entries.length && listSteps(before, after);
    if (!steps || entries.length === 0) return false;
    if (inFlow && steps.every((step) => step.do === 'add' || step.do === 'remove')) return false;

    const [kept, first]: [Kept[], Value[]] = [[], []];
    let place = 0;
    for (const step of steps) {
      if (step.do === 'add') {
        (kept.at(-1)?.added ?? first).push(step.entry);
        continue;
      }
      const entry = entries[place++] as Entry;
      if (step.do === 'remove') this.remove(entry, inFlow);
      else kept.push({ entry, added: [] });
      if (step.do !== 'change' || isSame(step.from, step.to)) continue;
      if (inFlow) this.changeInFlow(entry, step.from, step.to, isMapping(before));
      else this.changeInBlock(entry, step.from, step.to);
    }
    if (inFlow) this.addInFlow(first, kept, entries.at(-1)?.comma !== undefined);
    else this.addInBlock(first, kept, entries.at(-1) as Entry);
    return true;
  }

  private remove(entry: Entry, inFlow: boolean): void {
    const { start, end, comma } = entry;
    if (this.hasOwnLines(entry)) this.splice(this.beforeSpaces(start), this.below(comma?.end ?? end));
    else if (comma) this.splice(start, this.past(SPACES, comma.end));
    else if (inFlow) this.splice(this.startsLine(start) ? start : this.beforeSpaces(start), end);
    else this.splice(this.beforeSpaces(start), this.past(REST_OF_LINE, end));
  }

  /** A text is quoted as the one that it replaces, and on one line. */
  private styled(value: Value, old?: Node): YamlOptions {
    const isText = typeof value === 'string';
    const style = (isText && old && STYLES[old.type]) || this.options.style;
    return { ...this.options, style: isText && value.includes('\n') && style !== '|' ? '"' : style };
  }

  /** The entries of a list or a mapping, as they stand between brackets. */
  private inBrackets(entries: Value, options = this.options): string {
    return toYaml(entries, { ...options, flow: true }).slice(1, -2);
  }

  private changeInFlow(entry: Entry, from: Value, to: Value, isInMapping: boolean): void {
    const { value, tag, key } = entry;
    // In a list, `a: 1` is a whole item.
    const old = tag || (key && !isInMapping) ? undefined : value;
    if (old && this.changeEntries(old, from, to)) return;
    const keyed = key && isInMapping && !old ? `${this.text.slice(key.start, key.end)}: ` : '';
    const { start, end } = old ?? entry;
    const written = keyed + this.inBrackets([to], this.styled(to, value));
    this.splice(start, end, written, written.includes('\n') ? this.columnOf(start) : 0);
  }

  private changeInBlock(entry: Entry, from: Value, to: Value): void {
    const { value: old, sign = entry, anchor, tag, key } = entry;
    const marksEnd = Math.max(sign.end, anchor?.end ?? 0, tag?.end ?? 0);
    if (old && this.changeEntries(old, from, to)) {
      if (isEmpty(to)) this.splice(marksEnd, marksEnd, ` ${toYaml(to).trim()}`);
      return;
    }
    const column = this.columnOf(entry.start);
    const staysInFlow = old?.type === 'flow-collection' && old.entries.length > 0 && isCollection(to);
    const whole = toYaml(key ? new Map([['key', to]]) : [to], this.styled(to, old)).slice(0, -1);
    const written = staysInFlow ? ` ${this.inBrackets([to])}` : whole.slice(key ? whole.indexOf(':') + 1 : 1);
    const isInline = old !== undefined && !old.type.startsWith('block');
    if (isInline && !tag && (staysInFlow || !(isCollection(to) || written.includes('\n')))) {
      this.splice(old.start, old.end, written.slice(1), column);
      return;
    }
    const commentAt = isInline ? old.end : this.past(BLOCK_SCALAR_HEADER, marksEnd);
    const comment = this.text.slice(commentAt, this.past(COMMENT, commentAt));
    const anchored = (anchor ? ` ${this.text.slice(anchor.start, anchor.end)}` : '') + written;
    const commented = anchored.replace(/(?=\n)|$/, () => comment);
    this.splice(sign.end, this.past(REST_OF_LINE, entry.end), commented, column);
  }

  private addInBlock(first: Value[], kept: readonly Kept[], last: Entry): void {
    const column = this.columnOf(last.start);
    const margin = ' '.repeat(column);
    const linesOf = (added: Value[]): string => added.map((entry) => toYaml(entry, this.options)).join('');
    const start = kept[0]?.entry.start;
    if (start !== undefined && first.length > 0) {
      this.splice(start, start, linesOf(first), column);
      this.splice(start, start, margin);
    }
    // Comments that are indented further are about the entry above them.
    const deeperComments = new RegExp(`(?: {${column + 1},}#[^\\n]*\\n)*`, 'y');
    for (const { entry, added } of kept.length > 0 ? kept : [{ entry: last, added: first }]) {
      const at = this.past(deeperComments, this.below(entry.end));
      if (added.length > 0) this.splice(at, at, margin + linesOf(added), column);
    }
  }

  private addInFlow(first: Value[], kept: readonly Kept[], endsInComma: boolean): void {
    const joined = (added: Value[], separator: string) => added.map((one) => this.inBrackets(one)).join(separator);
    for (const [place, { entry, added }] of kept.entries()) {
      const { start, end, comma } = entry;
      const isLast = place === kept.length - 1 && !endsInComma;
      const ahead = place === 0 ? first : [];
      const column = ahead.length + added.length > 0 ? this.columnOf(start) : 0;
      if (ahead.length > 0) this.splice(start, start, `${joined(ahead, ', ')}, `, column);
      if (added.length > 0 && this.hasOwnLines(entry)) {
        const at = this.below(comma?.end ?? end);
        if (!comma) this.splice(end, end, ',');
        this.splice(at, at, `${' '.repeat(column)}${joined(added, ',\n')}${isLast ? '' : ','}\n`, column);
        continue;
      }
      if (added.length > 0) this.splice(end, end, `, ${joined(added, ', ')}`, column);
      if (isLast && comma) this.splice(comma.start, comma.end);
    }
  }
}

/** A text that should mean `after`, made from one that `read` takes for `before`. The caller must check that it does. */
export const editedText = (
  text: string,
  before: Value,
  after: Value,
  read: (text: string) => Value,
  options: YamlOptions,
): string => new Editor(text, read, options).edit(before, after);
