import { placeAt } from '@saltern/values';
import { YamlError, type YamlFaultKind } from './error.ts';

export interface Fault {
  readonly at?: number;
  /** What was being read, and the offset where it began. */
  readonly within?: readonly [phrase: string, start: number];
  readonly hint?: string;
}

export const TAB_HINT = 'Indent with spaces, not tabs.';
export const QUOTE_HINT = 'If this is text, put it in quotes.';

/** White space and comments start with nothing above it. */
const HASH = 0x23;
const SPACES = / */y;
const BLANKS = /[ \t]*/y;
/** A no-break space that indents, or that follows a dash or the colon of a one-word key. */
const FALSE_SPACE = /(?:-|[^\s:]{1,200}:)?\xa0/y;
const DOCUMENT_MARKER = /(?:---|\.\.\.)(?![^ \t\n])/y;

/** A position in a YAML text whose line ends are all `\n`. */
export class Cursor {
  at = 0;
  lineStart = 0;
  /** The offset of the last token that `skipGap` found first on its line. */
  private lineOpener = -1;
  private readonly hasNoBreakSpace: boolean;

  constructor(
    readonly text: string,
    private readonly file?: string,
  ) {
    this.hasNoBreakSpace = text.includes('\xa0');
  }

  /** Counted from 0. */
  get column(): number {
    return this.at - this.lineStart;
  }

  get opensLine(): boolean {
    return this.at === this.lineOpener;
  }

  /** The character here, or '' at the end. */
  get next(): string {
    return this.text.charAt(this.at);
  }

  /** Where a sticky pattern that cannot fail stops. */
  endOf(pattern: RegExp, from = this.at): number {
    pattern.lastIndex = from;
    pattern.test(this.text);
    return pattern.lastIndex;
  }

  endOfSpaces(from: number): number {
    return this.endOf(SPACES, from);
  }

  endOfBlanks(from: number): number {
    return this.endOf(BLANKS, from);
  }

  endOfLine(from: number): number {
    const end = this.text.indexOf('\n', from);
    return end < 0 ? this.text.length : end;
  }

  /** Moves past what a sticky pattern matches here. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  /** Whether this sign stands here with white space, or the end, after it. */
  atIndicator(sign: string): boolean {
    if (this.text[this.at] !== sign) return false;
    const after = this.text[this.at + 1];
    return after === ' ' || after === '\n' || after === '\t' || after === undefined;
  }

  isDocumentMarker(lineStart: number): boolean {
    DOCUMENT_MARKER.lastIndex = lineStart;
    return DOCUMENT_MARKER.test(this.text);
  }

  atDocumentEnd(): boolean {
    if (this.at >= this.text.length) return true;
    return this.at === this.lineStart && (this.next === '%' || this.isDocumentMarker(this.at));
  }

  /** Moves over white space and comments to the next token. Only between brackets may a tab indent a line. */
  skipGap(inFlow = false): void {
    const { text } = this;
    let from = this.at;
    // Most calls are in the middle of a line, at a token or one space before it.
    if (from !== this.lineStart) {
      const next = text[from] === ' ' ? from + 1 : from;
      if (text.charCodeAt(next) > HASH) {
        this.at = next;
        return;
      }
    }
    for (;;) {
      const spacesEnd = text[from] === ' ' ? this.endOf(SPACES, from) : from;
      let to = text[spacesEnd] === '\t' ? this.endOf(BLANKS, spacesEnd) : spacesEnd;
      if (text[to] === '#') to = this.endOfLine(to);
      if (text[to] === '\n') {
        from = this.lineStart = to + 1;
        continue;
      }
      this.at = to;
      if (from !== this.lineStart) return;
      this.lineOpener = to;
      if (inFlow || to === spacesEnd || to === text.length) return;
      throw this.badToken('found character that cannot start any token', { at: spacesEnd, hint: TAB_HINT });
    }
  }

  /** Moves to the first token of a later line. */
  enterLine(lineStart: number, token: number): void {
    this.lineStart = lineStart;
    this.at = this.lineOpener = token;
  }

  /** For where a key or an item may start. Text pasted from a web page looks right, but would be read as one scalar. */
  refuseFalseSpace(): void {
    if (!this.hasNoBreakSpace || !this.take(FALSE_SPACE)) return;
    const hint = 'Type an ordinary space in its place, or put the text in quotes.';
    throw this.badToken('found a no-break space (U+00A0) where a space is expected', { at: this.at - 1, hint });
  }

  badToken(problem: string, fault: Fault = {}): YamlError {
    return this.error('token', problem, fault);
  }

  badStructure(problem: string, fault: Fault = {}): YamlError {
    return this.error('structure', problem, fault);
  }

  private error(kind: YamlFaultKind, problem: string, { at = this.at, within, hint }: Fault): YamlError {
    const context = within && { phrase: within[0], place: placeAt(this.text, within[1], this.file) };
    return new YamlError(problem, { kind, place: placeAt(this.text, at, this.file), context, hint });
  }
}
