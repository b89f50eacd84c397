import { BoundedCache } from './bounded-cache.ts';
import { checkRequirement } from './builtins/index.ts';
import { fail } from './faults.ts';
import { grouped, LIMITS } from './limits.ts';
import { Delimiters, Lexer } from './syntax/lexer.ts';
import { type JinjaOptions, readHeader } from './syntax/options.ts';
import { Parser } from './syntax/parser.ts';
import { TAGS } from './syntax/tags.ts';
import type { Compiled, Template } from './template.ts';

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

/** Parses a template, unless the same text has been parsed with the same options before. */
export function compile({ source }: Template, base: JinjaOptions): Compiled {
  if (source.length > LIMITS.sourceCharacters)
    fail(`the template is longer than the limit of ${grouped(LIMITS.sourceCharacters)} characters`);
  return dialectOf(base).programs.obtain(source, () => {
    const header = readHeader(source, base);
    const options = header?.options ?? base;
    const text = source.endsWith('\n') && !options.keep_trailing_newline ? source.slice(0, -1) : source;
    const program = new Parser(new Lexer(text, dialectOf(options).delimiters).tokenize(header), TAGS).program();
    program.requirements.forEach(checkRequirement);
    return { options, ...program };
  });
}
