import type { Mapping } from '@saltern/values';
import { compile } from './jinja/compile.ts';
import { toRenderError } from './jinja/report.ts';
import { DEFAULT_OPTIONS, withOverrides } from './jinja/syntax/options.ts';
import type { Program } from './jinja/syntax/tree.ts';
import { Template } from './jinja/template.ts';

export { checkRequirement, tablesOf } from './jinja/builtins/index.ts';
export { fileVariables } from './jinja/runtime/variables.ts';
export { jinjaSettings } from './jinja/syntax/options.ts';
export type * as Jinja from './jinja/syntax/tree.ts';
export { parsePipe, shebangOf } from './renderers/pipe.ts';

/** A template's syntax tree, for reading it without running it. Throws what a render would for its syntax. */
export function parseJinja(source: string, path: string, options: Mapping): Program {
  const template = new Template(source, path);
  try {
    return compile(template, withOverrides(DEFAULT_OPTIONS, options, 'jinja_env'));
  } catch (error) {
    throw toRenderError(error, template, undefined);
  }
}
