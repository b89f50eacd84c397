import { appendFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { UserError } from '@saltern/data';
import { makePrivateFolder } from '@saltern/disk';
import { arg, type Context, defineFunction } from '@saltern/engine';
import * as z from 'zod';

function makeFolders(folder: string, context: Context): void {
  if (context.host.files.status(folder)) return;
  makeFolders(dirname(folder), context);
  context.host.files.makeDirectory(folder);
}

export const functions = {
  recv_chunked: defineFunction({
    doc: 'Takes one piece of a file from `salt-cp`. The destination is replaced in one step, by the last piece.',
    args: z.object({
      dest: arg.text.describe('A file, or a folder to put `name` in.'),
      name: arg.text.describe("The file's path under a `dest` that is a folder."),
      chunk: z
        .instanceof(Uint8Array, { error: 'must be bytes' })
        .meta({ type: 'bytes' })
        .optional()
        .describe('The piece. Without one, an empty folder is made.'),
      transfer: z.string().regex(/^\w+$/, 'must be a word').describe('The same for all pieces of a file.'),
      offset: arg.integer.describe('How many bytes came before it.'),
      last: arg.flag.describe('No piece follows.'),
      makedirs: arg.flag.default(false).describe('Makes missing folders.'),
      mode: arg.integer.optional().describe("The file's permission bits."),
    }),
    run({ dest, name, chunk, transfer, offset, last, makedirs, mode }, context) {
      const { files } = context.host;
      if (!isAbsolute(dest)) throw new UserError(`The destination must be an absolute path: ${dest}`);
      const path = dest.endsWith('/') || files.status(dest)?.kind === 'directory' ? join(dest, name) : dest;
      if (!makedirs && !files.status(dirname(path)))
        throw new UserError('Destination unavailable', { hint: `There is no folder ${dirname(path)}.` });
      if (!chunk) {
        makeFolders(path, context);
        return new Map([[path, true]]);
      }
      const gathered = join(makePrivateFolder(join(context.settings.cachedir, 'incoming')), transfer);
      if ((files.status(gathered)?.size ?? 0) !== offset) throw new UserError(`An earlier piece of ${path} is missing`);
      appendFileSync(gathered, chunk, { mode: 0o600 });
      if (!last) return {};
      try {
        makeFolders(dirname(path), context);
        files.write(path, { copyOf: gathered }, { mode });
      } finally {
        files.remove(gathered);
      }
      return new Map([[path, true]]);
    },
  }),
};
