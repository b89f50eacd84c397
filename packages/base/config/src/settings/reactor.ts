import { isMapping, type Value } from '@saltern/values';
import { kind, refuse } from './kinds.ts';
import { optional, setting } from './setting.ts';

/** The files that react to the events whose tags fit a glob. */
export type ReactorRule = { readonly tag: string; readonly files: readonly string[] };

const SHAPE = 'must be a list of tags, each with its list of files';

const isFile = (file: Value): file is string => typeof file === 'string' && /^(\/|salt:\/\/)/.test(file);

const rules = kind.of('list', (given): ReactorRule[] =>
  [given].flat().flatMap((entry) =>
    Array.from(isMapping(entry) ? entry : refuse(SHAPE), ([tag, listed]) => {
      const files = [listed].flat();
      if (typeof tag !== 'string') return refuse(SHAPE);
      return files.every(isFile)
        ? { tag, files }
        : refuse(`needs absolute paths or salt:// addresses as the files of '${tag}'`);
    }),
  ),
);

export const reactorSettings = {
  id: optional(
    kind.text,
    "The name under which the master's own results appear; else the host's name with `_master` after it.",
  ),
  grains: setting(kind.mapping, new Map(), "Grains of the master's own, for orchestrations and reactor files."),
  enable_fqdns_grains: setting(kind.flag, false, "Look up the master's names for its own grain `fqdns`."),
  reactor: setting(rules, [], 'Globs of tags, each with the files that react to such events.'),
  reactor_worker_hwm: setting(
    kind.oneOrMore,
    10_000,
    'The most events that wait for the reactor. Past it, the sender with the most waiting loses its newest.',
  ),
  reactor_max_repeats: setting(
    kind.oneOrMore,
    50,
    'How often a reactor file may set itself off, for one minion, before that is stopped as a loop.',
  ),
  max_orchestrations: setting(
    kind.oneOrMore,
    25,
    'The most orchestrations that run at once. Further ones wait their turn.',
  ),
  presence_events: setting(kind.flag, false, 'Announce which minions are connected, and each change of that.'),
  loop_interval: setting(
    kind.narrowed(kind.seconds, (seconds) => seconds >= 1 && seconds <= 86_400, 'must be between a second and a day'),
    60,
    'How often `presence_events` lists the minions that are connected.',
  ),
};
