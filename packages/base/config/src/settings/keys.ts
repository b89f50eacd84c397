import { arg } from '@saltern/arguments';
import { flag, optional, setting, text } from './setting.ts';

/** Which minions a master lets in without an operator. */
export const keySettings = {
  auto_accept: setting(flag, false, 'Accept the key of any new minion. For closed networks only.'),
  autosign_file: optional(
    text,
    'A file of ids, globs or regular expressions whose new keys are accepted. It has one on each line, ' +
      'and `#` starts a comment line. It counts only if nobody but its owner can write to it. An edit ' +
      'counts from the next sign-in.',
  ),
  autoreject_file: optional(
    text,
    'The same for keys that are rejected. It wins over every way to accept one. While it cannot be read, ' +
      'every new key waits.',
  ),
  autosign_timeout: setting(
    () => arg.count,
    120,
    'The minutes for which a file in `pki_dir/minions_autosign` lets in the minion of its name; 0 is for ' +
      'ever. Each file works once.',
  ),
  max_pending_keys: setting(() => arg.count, 10_000, 'Further new minions are turned away until keys are accepted.'),
  max_minions: setting(() => arg.count, 0, 'The most minions that may be connected to this master; 0 is any number.'),
};
