import { arg } from '@saltern/arguments';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { filterArguments } from '../audit/filter.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('audit', 'store');

export const auditRunners: Runners = {
  'audit.search': defineRunner({
    doc: `The newest records of the audit log that fit. A login needs '@audit', which '@runner' does not include.

Filters ignore letter case. If \`older\` in the answer is not None, there is more to search: pass it as \`before\`.
Each record has to be decrypted, so give \`since\` on a large log. It also works while the master is stopped.`,
    examples: ['salt-run audit.search outcome=refused since=24h', "salt-run audit.search minion=web1 function='cmd.*'"],
    isQuiet: true,
    worksIdle: true,
    args: z.object({
      ...filterArguments,
      count: arg.integer
        .refine((count) => count >= 1 && count <= 1000, 'must be between 1 and 1000')
        .default(50)
        .describe('At most this many.'),
      before: arg.text
        .refine((id) => /^\d{17}-\w+$/.test(id), "must be the `older` of an answer. For a time, use 'until'")
        .optional()
        .describe('The `older` of an answer, to go on from there.'),
      seconds: arg.number
        .refine((seconds) => seconds > 0 && seconds <= 60, 'must be more than 0 and at most 60')
        .default(10)
        .describe('After this long it gives what it has found, and `older`.'),
    }),
    run: async (args, context) => (await import('../audit/search.ts')).search(context, args),
  }),

  // It streams, which no runner can: the request `exportAudit` takes its arguments and its right from here.
  'audit.export': defineRunner({
    doc: `Prints all records that fit as JSON lines, oldest first. In the API it is \`GET /audit\`. It needs '@audit'.

To feed a log server, export every few minutes with spans that overlap, and drop the ids that it already has.
An export that breaks off ends with an error in \`salt-run\`, and with a broken connection in the API.`,
    examples: ['salt-run audit.export since=2026-03-01 until=2026-04-01 >march.jsonl'],
    isQuiet: true,
    args: z.object(filterArguments),
    run() {
      throw new UserError('audit.export only streams', { hint: 'Use salt-run, or GET /audit of the API.' });
    },
  }),
};
