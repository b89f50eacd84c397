import { cached, not_cached } from './cached.ts';
import { copy, rename } from './copy-rename.ts';
import { recurse } from './folders/recurse.ts';
import { pruned, tidied } from './folders/tidy.ts';
import { hardlink } from './links/hardlink.ts';
import { decode } from './managed/decode.ts';
import { mknod } from './nodes.ts';
import { patch } from './patch.ts';
import { absent, exists, missing, touch } from './presence.ts';
import { serialize } from './serialize/serialize.ts';

export const states = {
  absent,
  cached,
  copy,
  decode,
  exists,
  hardlink,
  missing,
  mknod,
  not_cached,
  patch,
  pruned,
  recurse,
  rename,
  serialize,
  tidied,
  touch,
};
