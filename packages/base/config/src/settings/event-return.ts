import { arg } from '@saltern/arguments';
import { setting, text, texts } from './setting.ts';

export const eventReturnSettings = {
  event_return: setting(
    () => arg.list(text()),
    [],
    "The returners that get the master's events, each as `tag` and `data`. They run in a separate process, " +
      'and have 60 seconds for a batch. Events that a returner fails on, and those beyond 10,000 that wait, are ' +
      'lost with an error in the log.',
  ),
  event_return_whitelist: setting(texts, [], 'If any, only events whose tags match one of these globs.'),
  event_return_blacklist: setting(texts, [], 'Not events whose tags match one of these globs.'),
  event_return_queue: setting(() => arg.integer, 0, 'How many events are gathered before the returners get them.'),
  event_return_queue_max_seconds: setting(() => arg.seconds, 0, 'How long an event may wait for that. 0 is no limit.'),
};
