import { type Place, shownLine } from '@saltern/values';
import { BoundedCache } from '../bounded-cache.ts';
import { checkRequirement } from '../builtins/index.ts';
import { fail } from '../faults.ts';
import { grouped, LIMITS } from '../limits.ts';
import { Delimiters, Lexer } from '../syntax/lexer.ts';
import { type JinjaOptions, readHeader } from '../syntax/options.ts';
import { Parser } from '../syntax/parser.ts';
import type { Program } from '../syntax/tree.ts';

export interface Compiled extends Program {
  /** The options in force, with those of the file's header. */
  readonly options: JinjaOptions;
}

interface Dialect {
  readonly delimiters: Delimiters;
  readonly programs: BoundedCache<Compiled>;
}

const CACHED_SOURCE_CHARACTERS = 4_000_000;
const dialects = new BoundedCache<Dialect>(4000);
const dialectsByIdentity = new WeakMap<JinjaOptions, Dialect>();

function dialectOf(options: JinjaOptions): Dialect {
  const dialect =
    dialectsByIdentity.get(options) ??
    dialects.obtain(JSON.stringify(options), () => ({
      delimiters: new Delimiters(options),
      programs: new BoundedCache(CACHED_SOURCE_CHARACTERS),
    }));
  dialectsByIdentity.set(options, dialect);
  return dialect;
}

/** A file's text, with where it is in the tree. */
export class Template {
  /** Without a byte order mark, and with `\n` between lines. */
  readonly source: string;

  constructor(
    written: string,
    readonly path: string | undefined,
  ) {
    const text = written.startsWith('\ufeff') ? written.slice(1) : written;
    this.source = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  }

  /** Parses it, unless the same text has been parsed with the same options before. */
  compile(base: JinjaOptions): Compiled {
    const { source } = this;
    if (source.length > LIMITS.sourceCharacters)
      fail(`the template is longer than the limit of ${grouped(LIMITS.sourceCharacters)} characters`);
    return dialectOf(base).programs.obtain(source, () => {
      const header = readHeader(source, base);
      const options = header?.options ?? base;
      const text = source.endsWith('\n') && !options.keep_trailing_newline ? source.slice(0, -1) : source;
      const program = new Parser(new Lexer(text, dialectOf(options).delimiters).tokenize(header)).program();
      program.requirements.forEach(checkRequirement);
      return { options, ...program };
    });
  }

  placeOf(line: number): Place {
    return { file: this.path, line, source: shownLine(this.source.split('\n', line)[line - 1]) };
  }
}
