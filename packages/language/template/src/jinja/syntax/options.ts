import { parseYaml } from '@saltern/codecs';
import type { RenderSettings } from '@saltern/config';
import { didYouMean, type Mapping, repr, str, UserError } from '@saltern/values';
import { syntaxFault } from '../faults.ts';

const DEFAULTS = {
  block_start_string: '{%',
  block_end_string: '%}',
  variable_start_string: '{{',
  variable_end_string: '}}',
  comment_start_string: '{#',
  comment_end_string: '#}',
  line_statement_prefix: '',
  line_comment_prefix: '',
  trim_blocks: false,
  lstrip_blocks: false,
  newline_sequence: '\n',
  keep_trailing_newline: false,
  autoescape: false,
};

export type JinjaOptions = Readonly<typeof DEFAULTS>;
export const DEFAULT_OPTIONS: JinjaOptions = DEFAULTS;

const isOption = (name: string): name is keyof JinjaOptions => Object.hasOwn(DEFAULTS, name);

/** The options that one of the two settings gives, with those that have an older setting of their own. */
export function jinjaSettings(settings: RenderSettings, name: 'jinja_env' | 'jinja_sls_env'): Mapping {
  let options = settings[name];
  if (settings.jinja_trim_blocks) options = new Map(options).set('trim_blocks', true);
  return settings.jinja_lstrip_blocks ? new Map(options).set('lstrip_blocks', true) : options;
}

/** `origin` names where the user wrote the overrides. */
export function withOverrides(base: JinjaOptions, overrides: Mapping, origin: string): JinjaOptions {
  if (overrides.size === 0) return base;
  const options = { ...base };
  for (const [key, written] of overrides) {
    const name = str(key).toLowerCase();
    if (!isOption(name)) {
      throw new UserError(`${origin} has the unknown option '${str(key)}'`, {
        hint: didYouMean(name, Object.keys(DEFAULTS)),
      });
    }
    const value = written ?? DEFAULTS[name];
    const wanted = unmetNeed(name, value);
    if (wanted) throw new UserError(`${origin}: ${name} must be ${wanted}, not ${repr(value)}`);
    Object.assign(options, { [name]: value });
  }
  if (new Set([options.block_start_string, options.variable_start_string, options.comment_start_string]).size < 3) {
    throw new UserError(`${origin}: the block, variable and comment start strings must differ`);
  }
  return options;
}

function unmetNeed(name: keyof JinjaOptions, value: unknown): string | undefined {
  if (typeof DEFAULTS[name] === 'boolean') return typeof value === 'boolean' ? undefined : 'True or False';
  if (name === 'newline_sequence')
    return value === '\n' || value === '\r\n' || value === '\r' ? undefined : '"\\n", "\\r\\n" or "\\r"';
  return typeof value === 'string' && (value !== '' || DEFAULTS[name] === '') ? undefined : 'some text';
}

export interface Header {
  readonly options: JinjaOptions;
  /** Where the header's line starts and ends in the source. */
  readonly start: number;
  readonly end: number;
}

/** A `#jinja2:` line that comes first, or just after a `#!` line. It holds options, with or without braces. */
export function readHeader(source: string, base: JinjaOptions): Header | undefined {
  const match = source.startsWith('#') ? /^(#![^\n]*\n)?#jinja2:([^\n]*)\n?/.exec(source) : null;
  if (!match) return undefined;
  const [whole, shebang = '', rest = ''] = match;
  const written = rest.trim();
  try {
    const overrides = parseYaml(
      written.startsWith('{') ? written : `{${written.replace(/(^|,)\s*(\w+):/g, '$1 $2: ')}}`,
    );
    if (!(overrides instanceof Map)) throw new UserError('it must hold options and their values');
    return { options: withOverrides(base, overrides, 'it'), start: shebang.length, end: whole.length };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw syntaxFault(`bad #jinja2 header: ${error.message}`, shebang ? 2 : 1, error.hint);
  }
}
