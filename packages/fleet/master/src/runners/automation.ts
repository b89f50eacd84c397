import { setTimeout as sleep } from 'node:timers/promises';
import { arg } from '@saltern/arguments';
import { str, timerMs, UserError } from '@saltern/values';
import * as z from 'zod';
import { withoutKeys } from '../private-keys.ts';
import { sendAs } from '../runs/causes.ts';
import { type Runners, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('events', 'settings');

const LONGEST_SLEEP_SECONDS = 86_400;

const echo = defineRunner({
  doc: 'Returns its arguments.',
  worksIdle: true,
  args: z.object({
    args: z.array(arg.value).meta({ type: 'list' }).describe('Any positional arguments.'),
    kwargs: arg.mapping.describe('Any keywords.'),
  }),
  rest: 'args',
  keywords: 'kwargs',
  run: ({ args, kwargs }) => ({ args, kwargs }),
});

export const automationRunners: Runners = {
  'test.arg': echo,
  'test.raw_arg': echo,

  'test.sleep': defineRunner({
    doc: 'Waits, and then returns True.',
    args: z.object({
      s_time: arg.number
        .refine((seconds) => seconds >= 0 && seconds <= LONGEST_SLEEP_SECONDS, 'must be between 0 and a day')
        .default(10)
        .describe('How many seconds.'),
    }),
    run: ({ s_time }) => sleep(timerMs(s_time * 1000), true, { ref: false }),
  }),

  'reactor.list': defineRunner({
    doc: "The reactor's tags, each with its files.",
    examples: ['salt-run reactor.list'],
    worksIdle: true,
    args: z.object({ saltenv: arg.ignored('base'), test: arg.ignored() }),
    run: (_args, { settings }) => settings.reactor.map(({ tag, files }) => new Map([[tag, [...files]]])),
  }),

  'event.send': defineRunner({
    doc: "Sends an event on the master's bus.",
    examples: ["salt-run event.send shop/freeze '{until: monday}'"],
    args: z.object({
      tag: arg.text.describe("The event's tag."),
      data: arg.mapping.default(new Map()).describe('What it carries.'),
    }),
    run({ tag, data }, { events, jid }) {
      if (/\p{Cc}/u.test(tag)) throw new UserError("An event's tag cannot hold control characters");
      sendAs(jid, () =>
        events.emit(tag, () => Object.fromEntries([...withoutKeys(data)].map(([key, item]) => [str(key), item]))),
      );
      return true;
    },
  }),
};
