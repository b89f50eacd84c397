import { basename, isAbsolute, join, normalize, relative } from 'node:path';
import { arg, type Context, defineFunction, type FileReader, isFile, masterOf, walk } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { describeError, UserError } from '@saltern/values';
import * as z from 'zod';

const PIECE_BYTES = 2 ** 20;

const upload_path = arg.text.optional().describe("Its path in the minion's folder on the master; else the same.");

const pushArgs = z.object({
  path: arg.text.describe('The file, by its absolute path.'),
  keep_symlinks: arg.flag.default(false).describe("A link is sent under its own path, and not its target's."),
  upload_path,
  remove_source: arg.flag.default(false).describe('Removes the file once the master has all of it.'),
});

/** A file that grows meanwhile, such as a log, is sent as long as it was. */
async function* piecesOf(files: FileReader, path: string): AsyncIterable<Uint8Array> {
  const file = files.open(path);
  try {
    // The files of /proc say that they are empty.
    for (let offset = 0; file.size === 0 || offset < file.size; ) {
      const piece = file.readAt(offset, PIECE_BYTES);
      if (piece.length === 0) return;
      offset += piece.length;
      yield piece;
    }
  } finally {
    file.close();
  }
}

function checked(path: string): string {
  if (path.split('/').includes('..')) throw new UserError(`'${path}' may not hold '..'`);
  return path;
}

function absolute(path: string): string {
  if (!isAbsolute(path)) throw new UserError(`'${path}' is not an absolute path`);
  return checked(path);
}

async function push(args: z.output<typeof pushArgs>, context: Context): Promise<void> {
  const { files } = context.host;
  const path = args.keep_symlinks ? absolute(args.path) : files.realPath(absolute(args.path));
  const before = files.status(path);
  if (before?.kind !== 'file') throw new UserError(`${args.path} is not a file`);
  const there = normalize(checked(args.upload_path || path)).replace(/^\/+/, '');
  await masterOf(context, 'It').push(there, piecesOf(files, path));
  if (!args.remove_source) return;
  const after = files.status(path);
  if (after?.size !== before.size || after.modifiedMs !== before.modifiedMs)
    throw new UserError(`${path} changed while it was sent, and so was not removed`);
  files.remove(path);
}

/** As in Salt, a failure is only `False`, and the log has its cause. */
async function succeeds({ log, setExitStatus }: Context, path: string, work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    log.error(`Cannot push ${path}: ${describeError(error)}`);
    setExitStatus(1);
    return false;
  }
}

export const functions = {
  push: defineFunction({
    doc: "Sends a file to `minions/ID/files` in the master's `cachedir`, if the master has `file_recv`. Gives whether it did.",
    examples: ["salt '*' cp.push /var/log/syslog"],
    args: pushArgs,
    run: (args, context) => succeeds(context, args.path, () => push(args, context)),
  }),

  push_dir: defineFunction({
    doc: 'As `cp.push`, for all the files under a folder. False if there are none.',
    examples: ["salt '*' cp.push_dir /etc/nginx glob='*.conf'"],
    args: z.object({
      path: arg.text.describe('The folder, by its absolute path.'),
      glob: arg.text.optional().describe('Only the files whose names match this.'),
      upload_path,
    }),
    run: ({ path: given, glob, upload_path: there }, context) =>
      succeeds(context, given, async () => {
        const { files } = context.host;
        const top = files.realPath(absolute(given));
        const paths = isFile(files, top)
          ? [top]
          : [...walk(files, top)]
              .map(({ path }) => path)
              .filter((path) => isFile(files, path) && matchesGlob(glob ?? '*', basename(path)));
        if (paths.length === 0) throw new UserError('It has no such files');
        for (const path of paths) {
          const upload_path = there && join(checked(there), relative(top, path));
          await push({ path, upload_path, keep_symlinks: false, remove_source: false }, context);
        }
      }),
  }),
};
