import { kind } from './kinds.ts';
import { optional, setting } from './setting.ts';

/** Which minions a master lets in without an operator. */
export const keySettings = {
  auto_accept: setting(kind.flag, false, 'Accept the key of any new minion. For closed networks only.'),
  autosign_file: optional(kind.text, 'A file of ids, globs or regular expressions whose new keys are accepted.'),
  autoreject_file: optional(kind.text, 'The same for keys that are rejected. It wins over every way to accept one.'),
  autosign_timeout: setting(
    kind.count,
    120,
    'The minutes for which a file in `pki_dir/minions_autosign` lets in the minion of its name; 0 is for ever.',
  ),
  max_pending_keys: setting(kind.count, 10_000, 'Further new minions are turned away until keys are accepted.'),
  max_minions: setting(kind.count, 0, 'The most minions that may be connected to this master; 0 is any number.'),
};
