import { type Place, shownLine } from '@saltern/values';
import type { JinjaOptions } from './syntax/options.ts';
import type { Program } from './syntax/tree.ts';

export interface Compiled extends Program {
  /** The options in force, with those of the file's header. */
  readonly options: JinjaOptions;
}

/** A file's text, with where it is in the tree. */
export class Template {
  /** Without a byte order mark, and with `\n` between lines. */
  readonly source: string;
  private lines?: readonly string[];

  constructor(
    written: string,
    readonly path: string | undefined,
  ) {
    const text = written.startsWith('\ufeff') ? written.slice(1) : written;
    this.source = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  }

  placeOf(line: number): Place {
    this.lines ??= this.source.split('\n');
    return { file: this.path, line, source: shownLine(this.lines[line - 1]) };
  }
}

export interface Loaded {
  readonly template: Template;
  readonly program: Compiled;
}
