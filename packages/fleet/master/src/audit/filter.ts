import { arg } from '@saltern/arguments';
import { parseSeconds } from '@saltern/text';
import * as z from 'zod';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/i;

function msOf(text: string): number {
  const ago = /[smhd]$/i.test(text) ? parseSeconds(text) : undefined;
  if (ago !== undefined) return Math.max(Date.now() - ago * 1000, 0);
  const [, day, time = '00:00', zone = 'Z'] = ISO_TIME.exec(text.trim()) ?? [];
  // `Date` takes 30 February for a day in March.
  const isDay = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  return isDay ? Date.parse(`${day}T${time}${zone.toUpperCase()}`) : Number.NaN;
}

const moment = arg.text
  .refine((text) => !Number.isNaN(msOf(text)), 'must be such as 2026-03-07, 2026-03-07T09:15 (in UTC) or 12h')
  .transform(msOf)
  .meta({ type: 'text' })
  .optional();

const pattern = arg.text
  .refine((text) => text.length >= 1 && text.length <= 256, 'must have from 1 to 256 characters')
  .meta({ type: 'text' })
  .optional();

const OUTCOMES = ['started', 'done', 'failed', 'refused'] as const;

export const filterArguments = {
  since: moment.describe(
    'From this time on: `2026-03-07`, `2026-03-07T09:15` (UTC unless it has an offset), or `12h` for that long ago.',
  ),
  until: moment.describe('Before this time.'),
  user: pattern.describe('A name or a glob. `kim` also finds `sudo_kim`.'),
  minion: pattern.describe('An id or a glob. A runner that was refused names no minion, so find that by `text`.'),
  function: pattern.describe('A name or a glob, such as `cmd.*`, `key.accept` or `login`.'),
  outcome: z
    .enum(OUTCOMES, `must be one of ${OUTCOMES.join(', ')}`)
    .meta({ type: 'text' })
    .optional()
    .describe('`started`, `done`, `failed` or `refused`.'),
  address: pattern.describe("A client's address or a glob, or `api`, `local`, `minion` or `master`."),
  text: pattern.describe("Anywhere in the record, such as in arguments, a reason or a job's id."),
};

export type Filter = z.output<z.ZodObject<typeof filterArguments>>;
