import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { arg, defineFunction, type FileWriter } from '@saltern/kit';
import * as z from 'zod';

const partArg = arg.text.refine((text) => !text.includes('/'), 'must not hold a slash').meta({ type: 'text' });

const temporary = (noun: string, make: (files: FileWriter, path: string) => void) =>
  defineFunction({
    doc: `Makes an empty, private ${noun} of a new name, and returns its path. Nothing removes it.`,
    args: z.object({
      suffix: partArg.default('').describe('The end of the name.'),
      prefix: partArg.default('tmp').describe('Its start.'),
      parent: arg.text.optional().describe('The folder to make it in. By default, `$TMPDIR` or `/tmp`.'),
    }),
    run({ suffix, prefix, parent }, { host }) {
      const path = resolve(
        parent ?? (host.process.env.TMPDIR || '/tmp'),
        prefix + randomBytes(12).toString('hex') + suffix,
      );
      make(host.files, path);
      return path;
    },
  });

export const functions = {
  file: {
    ...temporary('file', (files, path) => files.replace(path, '', { mode: 0o600 })),
    examples: ['salt web1 temp.file suffix=.sql'],
  },
  dir: temporary('folder', (files, path) => files.makeDirectory(path, { mode: 0o700 })),
};
