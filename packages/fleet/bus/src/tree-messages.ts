import * as z from 'zod';
import { bytes, fields, jid, mapping, name, path, value } from './fields.ts';

const topMatches = z.map(z.string(), z.array(z.string()));
const fileFacts = { size: z.int(), mode: z.int(), sha256: z.string().regex(/^[0-9a-f]{64}$/) };
const commit = fields({ id: name, author: name, date: name, subject: name });
const blame = z.array(fields({ commit: commit.optional(), lines: z.array(z.tuple([z.int(), z.int()])) }));
/** The job that asks, which is served the commits that it began with. */
const askingJob = { jid: jid.optional() };

/** What a minion asks of the master's trees: its pillar, its tops and files. */
export const TREE_REQUESTS = {
  pillar: [
    fields({
      ...askingJob,
      mode: z.enum(['kept', 'refresh', 'once']),
      saltenv: name.optional(),
      pillarenv: name.optional(),
      override: mapping.optional(),
      mayBeCached: z.boolean().optional(),
    }),
    /** `settings` are those of the master's that hold for state runs, each of which begins with this request. */
    fields({ pillar: mapping, isKept: z.boolean(), settings: mapping.optional() }),
  ],
  tops: [
    fields({ ...askingJob, saltenv: name.optional(), leaveFile: z.boolean(), pillar: mapping.optional() }),
    fields({ fromFile: topMatches.optional(), fromMasterTops: topMatches, settings: mapping }),
  ],
  saltclass: [fields({ ...askingJob, view: z.enum(['tree', 'explain']), key: path.optional() }), fields({ value })],
  environments: [fields(askingJob), fields({ names: z.array(z.string()) })],
  list: [
    fields({ ...askingJob, saltenv: name, folder: path.optional() }),
    fields({
      files: z.array(z.string()),
      directories: z.array(z.string()),
      symlinks: z.map(z.string(), z.string()),
      /** For a folder, the facts of its files, which spares a request for each. */
      facts: z.map(z.string(), fields(fileFacts)),
    }),
  ],
  /** `wantsBlame` is no request of its own, as a master of 0.1 ends the session for one that it does not know. */
  find: [
    fields({ ...askingJob, saltenv: name, path, wantsBlame: z.boolean().optional() }),
    fields({ facts: fields(fileFacts).optional(), blame: blame.optional() }),
  ],
  read: [fields({ ...askingJob, saltenv: name, path, offset: z.int().min(0) }), fields({ chunk: bytes })],
} as const;
