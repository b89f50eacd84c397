import * as z from 'zod';
import { bytes, fields, jid, mapping, name, path, value } from './fields.ts';

const topMatches = z.map(z.string(), z.array(z.string()));
const fileFacts = { size: z.int(), mode: z.int(), sha256: z.string().regex(/^[0-9a-f]{64}$/) };
/** The job that asks, which is served the commits that it began with. */
const asker = { jid: jid.optional() };

/** What a minion asks of the master's trees: its pillar, its tops and files. */
export const TREE_REQUESTS = {
  pillar: [
    fields({
      ...asker,
      mode: z.enum(['kept', 'refresh', 'once']),
      saltenv: name.optional(),
      pillarenv: name.optional(),
      override: mapping.optional(),
    }),
    /** `settings` are those of the master's that hold for state runs, each of which begins with this request. */
    fields({ pillar: mapping, isKept: z.boolean(), settings: mapping.optional() }),
  ],
  tops: [
    fields({ ...asker, saltenv: name.optional(), leaveFile: z.boolean(), pillar: mapping.optional() }),
    fields({ fromFile: topMatches.optional(), fromMasterTops: topMatches, settings: mapping }),
  ],
  saltclass: [fields({ ...asker, view: z.enum(['tree', 'explain']), key: path.optional() }), fields({ value })],
  environments: [fields(asker), fields({ names: z.array(z.string()) })],
  list: [
    fields({ ...asker, saltenv: name, folder: path.optional() }),
    fields({
      files: z.array(z.string()),
      directories: z.array(z.string()),
      symlinks: z.map(z.string(), z.string()),
      /** For a folder, the facts of its files, which spares a request for each. */
      facts: z.map(z.string(), fields(fileFacts)),
    }),
  ],
  find: [fields({ ...asker, saltenv: name, path }), fields({ facts: fields(fileFacts).optional() })],
  read: [fields({ ...asker, saltenv: name, path, offset: z.int().min(0) }), fields({ chunk: bytes })],
} as const;
