import { arg } from '@saltern/arguments';
import { compileRegex } from '@saltern/text';
import { UserError } from '@saltern/values';
import { flag, listsByName, optional, setting, text, texts } from './setting.ts';

const regex = () =>
  text().superRefine((pattern, context) => {
    try {
      compileRegex(pattern);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      context.addIssue(`must hold regular expressions: ${error.message}`);
    }
  });

/** What a master keeps of its minions, and what it lets them ask for. */
export const minionDataSettings = {
  mine_get: optional(
    () => listsByName('must map patterns for ids to lists of patterns for names in the mine', regex(), regex()),
    'What minions may read of the mine: regular expressions for the start of names, by those for the start of ids.',
  ),
  minion_data_cache: setting(
    () => flag().refine((isOn) => isOn, "cannot be False: the master targets by each minion's grains and pillar"),
    true,
    "The master keeps each minion's grains and pillar. False is refused.",
  ),
  pillar_cache: setting(
    flag,
    false,
    "A minion's pillar is compiled again only after a refresh or a change of grains. A pillar that failed, or one with `pillar=`, is never cached.",
  ),
  pillar_cache_ttl: setting(() => arg.seconds, 3600, 'The seconds after which `pillar_cache` compiles it anyway.'),
  pillar_cache_backend: setting(
    () => arg.oneOf('disk', 'memory'),
    'disk',
    "The cache is in the master's memory either way.",
  ),
  on_demand_ext_pillar: setting(texts, [], 'No minion may choose an `ext_pillar`, whatever this lists.'),
};
