import { isAbsolute } from 'node:path';
import {
  arg,
  type Context,
  defineFunction,
  expandHome,
  type FileStatus,
  type FunctionDefinition,
  type ReadOnlyHost,
} from '@saltern/kit';
import { type Loose, UserError } from '@saltern/values';
import * as z from 'zod';

/** A function whose first argument is `path`, in which `~` stands for a home folder. `rest` is as for any function. */
export function pathFunction<Shape extends z.ZodRawShape>(
  doc: string,
  shape: Shape,
  run: (path: string, context: Context, args: z.output<z.ZodObject<Shape>>) => Loose | Promise<Loose>,
  rest?: keyof Shape & string,
): FunctionDefinition {
  const args: z.ZodObject = z.object({ path: arg.text.describe('The path on the minion.'), ...shape });
  return defineFunction({
    doc,
    args,
    rest,
    run: (given, context) =>
      run(expandHome(given.path as string, context.host), context, given as z.output<z.ZodObject<Shape>>),
  });
}

export function mustBeAbsolute(path: string, host: ReadOnlyHost, noun = 'File path'): string {
  const expanded = expandHome(path, host);
  if (!isAbsolute(expanded)) throw new UserError(`${noun} must be absolute: ${path}`);
  return expanded;
}

export function mustExist({ files }: ReadOnlyHost, path: string, followsLink = true): FileStatus {
  const status = (followsLink ? files.status(path) : undefined) ?? files.linkStatus(path);
  if (status === undefined) throw new UserError(`Path not found: ${path}`);
  return status;
}
