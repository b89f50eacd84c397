import { dirname, isAbsolute, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { arg, type Context, defineFunction, makeFolders, walk } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

const LARGEST_PIECE_BYTES = 64 * 2 ** 20;
const ABANDONED_AFTER_MS = 86_400_000;

const pieceArgs = z.object({
  dest: arg.text.describe('A file, or a folder to put `name` in.'),
  chunk: z
    .union([z.instanceof(Uint8Array), z.string()], 'must be bytes')
    .meta({ type: 'bytes' })
    .optional()
    .describe('The piece, without `transfer` in base64. Without one, an empty folder is made.'),
  append: arg.flag.default(false).describe('Without `transfer`: add the piece to the end of the file.'),
  compressed: arg.flag.default(true).describe('Without `transfer`: the piece is gzipped.'),
  mode: arg.integer.optional().describe("The file's permission bits. Without `makedirs`, only a new file's."),
  name: arg.text.default('').describe("The file's path under a `dest` that is a folder."),
  transfer: z.string().regex(/^\w+$/, 'must be a word').optional().describe('The same for all pieces of a file.'),
  offset: arg.integer.default(0).describe('How many bytes came before it.'),
  last: arg.flag.default(true).describe('No piece follows.'),
  makedirs: arg.flag.default(false).describe('Makes missing folders.'),
});

type Piece = z.output<typeof pieceArgs>;

/** As Salt's `salt-cp` sends it: each piece goes straight into the file. */
function receiveAlone({ dest, chunk, append, compressed, mode }: Piece, { host: { files } }: Context): true {
  makeFolders(files, chunk === undefined ? dest : dirname(dest));
  if (chunk === undefined) return true;
  const sent = Buffer.from(Buffer.from(chunk).toString(), 'base64');
  const bytes = compressed ? gunzipSync(sent, { maxOutputLength: LARGEST_PIECE_BYTES }) : sent;
  if (!append || !files.status(dest)) files.write(dest, bytes, { mode: mode && mode & 0o7777 });
  else files.writePart(dest, bytes, 'end');
  return true;
}

/** The pieces are gathered in the cache, and the last one replaces the destination in one step. */
function receivePart(
  piece: Piece,
  transfer: string,
  { host: { files, storage }, settings }: Context,
): Map<string, true> {
  const { dest, name, chunk, offset, makedirs } = piece;
  const path = dest.endsWith('/') || files.status(dest)?.kind === 'directory' ? join(dest, name) : dest;
  if (!makedirs && !files.status(dirname(path)))
    throw new UserError('Destination unavailable', { hint: `There is no folder ${dirname(path)}.` });
  if (chunk === undefined) {
    makeFolders(files, dirname(path));
    makeFolders(files, path, { mode: piece.mode });
    return new Map([[path, true]]);
  }
  const folder = storage.makeFolder(join(settings.cachedir, 'incoming'));
  for (const old of walk(files, folder))
    if (Date.now() - old.status.modifiedMs > ABANDONED_AFTER_MS) storage.remove(old.path);
  const gathered = join(folder, transfer);
  if ((files.status(gathered)?.size ?? 0) !== offset) throw new UserError(`An earlier piece of ${path} is missing`);
  let waits = false;
  try {
    storage.append(gathered, chunk);
    waits = !piece.last;
    if (waits) return new Map();
    makeFolders(files, dirname(path));
    files.write(path, { copyOf: gathered }, { mode: makedirs || !files.status(path) ? piece.mode : undefined });
    return new Map([[path, true]]);
  } finally {
    if (!waits) storage.remove(gathered);
  }
}

export const functions = {
  recv_chunked: defineFunction({
    doc: `Takes one piece of a file from \`salt-cp\`.

The file arrives whole or not at all. One that exists keeps its mode. A new one gets the source's mode if not everybody may read the source, and else the minion's default. With \`salt-cp --chunked\` every file gets the source's mode, and so does a new folder that is closed to others.`,
    args: pieceArgs,
    run(piece, context) {
      if (!isAbsolute(piece.dest)) throw new UserError(`The destination must be an absolute path: ${piece.dest}`);
      return piece.transfer === undefined ? receiveAlone(piece, context) : receivePart(piece, piece.transfer, context);
    },
  }),
};
