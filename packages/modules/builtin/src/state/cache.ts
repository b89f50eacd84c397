import { join } from 'node:path';
import { defineFunction } from '@saltern/kit';
import * as z from 'zod';

export const clearCache = defineFunction({
  doc: 'Removes the compiled states that Salt left in the cache, and lists them. Saltern compiles every run afresh.',
  args: z.object({}),
  run(_args, { host: { files }, settings: { cachedir } }) {
    const names = files.status(cachedir) ? files.list(cachedir).filter((name) => name.endsWith('.cache.p')) : [];
    for (const name of names) files.remove(join(cachedir, name));
    return names;
  },
});
