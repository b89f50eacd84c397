import { copy, rename } from './copy-rename.ts';
import { directory } from './folders/directory.ts';
import { recurse } from './folders/recurse.ts';
import { pruned, tidied } from './folders/tidy.ts';
import { hardlink } from './links/hardlink.ts';
import { symlink } from './links/symlink.ts';
import { decode } from './managed/decode.ts';
import { managed } from './managed/managed.ts';
import { mknod } from './nodes.ts';
import { patch } from './patch.ts';
import { absent, exists, missing, touch } from './presence.ts';
import { serialize } from './serialize/serialize.ts';
import { cached, not_cached } from './sources/cached.ts';

export const states = {
  absent,
  cached,
  copy,
  decode,
  directory,
  exists,
  hardlink,
  managed,
  missing,
  mknod,
  not_cached,
  patch,
  pruned,
  recurse,
  rename,
  serialize,
  symlink,
  tidied,
  touch,
};
