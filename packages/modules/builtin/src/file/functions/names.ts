import { isAbsolute, normalize } from 'node:path';
import { arg, defineFunction, withoutEndSlash } from '@saltern/kit';
import * as z from 'zod';

const ofText = (doc: string, run: (path: string) => string) =>
  defineFunction({
    doc,
    args: z.object({ path: arg.text.describe('A path, which need not exist.') }),
    run: ({ path }) => run(path),
  });

/** As Python's `os.path.join`: nothing is tidied, and an absolute part starts afresh. */
function withPart(joined: string, part: string): string {
  if (isAbsolute(part)) return part;
  return joined === '' || joined.endsWith('/') ? joined + part : `${joined}/${part}`;
}

/** These work on the text alone, as Python's `os.path` does: the last part of `/a/b/` is empty. */
export const functions = {
  basename: ofText('What follows the last slash of a path.', (path) => path.slice(path.lastIndexOf('/') + 1)),
  dirname: ofText('What comes before the last slash of a path.', (path) =>
    withoutEndSlash(path.slice(0, path.lastIndexOf('/') + 1)),
  ),
  normpath: ofText('A path without doubled slashes, `.` and `..`.', (path) => withoutEndSlash(normalize(path))),
  join: defineFunction({
    doc: 'Joins the parts of a path with slashes. An absolute part drops those before it.',
    args: z.object({ parts: arg.list(arg.text).describe('The parts.') }),
    rest: 'parts',
    run: ({ parts }) => parts.reduce(withPart, ''),
  }),
  pardir: defineFunction({ doc: 'The name of the parent folder, `..`.', run: () => '..' }),
};
