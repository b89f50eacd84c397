import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { arg, type Context, defineFunction } from '@saltern/kit';
import * as z from 'zod';

const args = z.object({
  suffix: arg.text.default('').describe('The end of its name.'),
  prefix: arg.text.default('tmp').describe('The start of its name.'),
  parent: arg.text.optional().describe("The folder to make it in; else the system's."),
});

const newPath = ({ suffix, prefix, parent }: z.output<typeof args>, { host }: Context): string =>
  resolve(parent ?? host.process.temporaryFolder(), prefix + randomBytes(12).toString('hex') + suffix);

export const functions = {
  dir: defineFunction({
    doc: 'Makes a private folder of a new name, and returns its path. Nothing removes it.',
    args,
    run(given, context) {
      const path = newPath(given, context);
      context.host.files.makeDirectory(path, { mode: 0o700 });
      return path;
    },
  }),
  file: defineFunction({
    doc: 'Makes an empty private file of a new name, and returns its path. Nothing removes it.',
    examples: ["salt '*' temp.file suffix=.json"],
    args,
    run(given, context) {
      const path = newPath(given, context);
      context.host.files.replace(path, '', { mode: 0o600 });
      return path;
    },
  }),
};
