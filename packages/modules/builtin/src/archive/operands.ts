import { resolve } from 'node:path';
import {
  arg,
  type Context,
  complaintOf,
  defineFunction,
  expandGlob,
  type FunctionDefinition,
  linesOf,
  pathForProgram,
  renderText,
  usesTemplate,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import type * as z from 'zod';

export const commaList = arg
  .list(arg.text)
  .transform((texts) => texts.flatMap((text) => text.split(',').map((item) => item.trim())))
  .meta({ type: 'list of texts' });
export const sources = commaList.describe('Paths or shell patterns, as a list or separated by commas.');
export const cwd = arg.text.optional().describe('The directory that relative sources start from.');
export const runas = arg.text.optional().describe('The user to run the command as.');

export const template = arg.text.optional().describe('`jinja` renders the paths and options first.');

const TEMPLATED = ['zip_file', 'tarfile', 'sourcefile', 'gzipfile', 'sources', 'dest', 'excludes', 'options'];

/** A function that obeys its argument `template`. */
export function templated<Schema extends z.ZodObject>(
  definition: FunctionDefinition<Schema>,
): FunctionDefinition<Schema> {
  return defineFunction({
    ...definition,
    async run(given, context) {
      const args: Record<string, unknown> = { ...given };
      const request = { template: args.template as string | undefined };
      const render = (text: string): Promise<string> => renderText(context, text, request);
      for (const name of usesTemplate(request) ? TEMPLATED : []) {
        const value = args[name] as string | string[] | undefined;
        if (value) args[name] = Array.isArray(value) ? await Promise.all(value.map(render)) : await render(value);
      }
      return definition.run(args as z.output<Schema>, context);
    },
  });
}

/** A relative path that starts with `-` gets `./`, so that no program takes it for an option. */
export const asOperand = (path: string): string => (path.startsWith('-') ? `./${path}` : path);

export function expandSources({ host }: Context, patterns: readonly string[], folder: string | undefined): string[] {
  return patterns.flatMap((pattern) => {
    const base = pattern.startsWith('/') ? '' : `${resolve(folder ?? '.')}/`;
    const found = expandGlob(host.files, base + pattern).map((path) => path.slice(base.length));
    if (found.length === 0) throw new UserError(`No such file or directory: ${pattern}`);
    return found;
  });
}

/** `paths` are checked for links that a user planted, which the program would follow. */
export async function outputOf(
  { host }: Context,
  argv: string[],
  paths: readonly string[],
  options: { cwd?: string; runas?: string },
): Promise<string[]> {
  for (const path of paths) pathForProgram(host, options.runas, resolve(options.cwd ?? '.', path));
  const result = await host.commands.run(argv, { cwd: options.cwd, user: options.runas, mergeOutput: true });
  if (result.status !== 0) throw new UserError(`${argv[0]} failed: ${complaintOf(result)}`);
  return linesOf(result.stdout);
}
