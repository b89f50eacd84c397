import { arg } from '@saltern/arguments';
import type { Value } from '@saltern/values';
import * as z from 'zod';
import { flag, optional, setting, text } from './setting.ts';

/** The files that react to the events whose tags fit a glob. */
type ReactorRule = { readonly tag: string; readonly files: readonly string[] };

const SHAPE = 'must be a list of tags, each with its list of files';

const isFile = (file: Value): file is string => typeof file === 'string' && /^(\/|salt:\/\/)/.test(file);

const rules = () =>
  arg.list(z.map(z.string(SHAPE), arg.value, SHAPE)).transform((entries, context): ReactorRule[] =>
    entries.flatMap((entry) =>
      Array.from(entry, ([tag, listed]) => {
        const files = [listed].flat();
        if (!files.every(isFile))
          context.addIssue(`needs absolute paths or salt:// addresses as the files of '${tag}'`);
        return { tag, files: files.filter(isFile) };
      }),
    ),
  );

export const reactorSettings = {
  id: optional(
    text,
    "The name under which the master's own results appear; else the host's name with `_master` after it.",
  ),
  grains: setting(() => arg.mapping, new Map(), "Grains of the master's own, for orchestrations and reactor files."),
  enable_fqdns_grains: setting(flag, false, "Look up the master's names for its own grain `fqdns`."),
  reactor: setting(
    rules,
    [],
    'Globs of tags, each with the files that react to such events. Files are read afresh for each event, and ' +
      'rendered in a separate process for at most 120 seconds. They can call execution functions, which run on ' +
      "the master, and `saltutil.runner`. `grains` are the master's, and `pillar` is empty. Reactions run as " +
      'the user `Reactor`.',
  ),
  reactor_worker_hwm: setting(
    () => arg.oneOrMore,
    10_000,
    'The most events that wait for the reactor, within 256 MiB. Past it, the sender with the most waiting ' +
      'loses its newest, which is logged. Each minion is a sender, and so are the master, all sign-ins together ' +
      'and all webhooks together.',
  ),
  reactor_max_repeats: setting(
    () => arg.oneOrMore,
    50,
    'How often a reactor file may set itself off, for one minion, before that is stopped as a loop. A loop ' +
      'through a beacon, a restart or `salt-call` cannot be traced. So after this many reactions, each within ' +
      '30 seconds of the last, the reactor holds one back for three times that pace, and at least 2 seconds. If ' +
      'the events stop and resume with the hold three times, the loop is stopped. One that is slower, or sends ' +
      'several events a turn, is not noticed.',
  ),
  max_orchestrations: setting(
    () => arg.oneOrMore,
    25,
    'The most orchestrations that run at once. Further ones wait their turn. As many again may run within ' +
      'others, and past that the step fails.',
  ),
  presence_events: setting(flag, false, 'Announce which minions are connected, and each change of that.'),
  loop_interval: setting(
    () => arg.seconds.refine((seconds) => seconds >= 1 && seconds <= 86_400, 'must be between a second and a day'),
    60,
    'How often `presence_events` lists the minions that are connected.',
  ),
};
