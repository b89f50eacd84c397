import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { flag, optional, setting, text, texts, type ValuesOf } from './setting.ts';

const STATE_OUTPUTS = ['full', 'terse', 'mixed', 'changes', 'filter'].flatMap((mode) => [mode, `${mode}_id`]);

/** How commands print results. */
export const outputSettings = {
  output: optional(text, 'The outputter to use when `--out` names none.'),
  disable_outputs: setting(texts, [], 'Outputters that cannot be used.'),
  output_indent: optional(
    () => z.union([arg.integer, z.literal('pretty')], 'must be a whole number'),
    'The indentation of `json`, `yaml` and `pprint`; a negative one gives the compact form.',
  ),
  output_file: optional(
    text,
    'A file that takes the results in place of standard output. It is opened before the work starts, and only its owner can read a new one.',
  ),
  output_file_append: setting(flag, false, 'Add to `output_file` and keep what it holds.'),
  color: setting(flag, true, 'Use colours on a terminal.'),
  force_color: setting(flag, false, 'Use colours in a pipe or a file too.'),
  strip_colors: setting(
    flag,
    true,
    "Disarm the colour codes in a minion's return. Other control characters always are.",
  ),
  state_output: setting(
    () => arg.oneOf(...STATE_OUTPUTS),
    'full',
    'Which states get a block, not a line: `full` all, `terse` none, `mixed` failed ones, `changes` also changed ' +
      'ones, `filter` as the next two settings say. With `_id` after it, states go by ID, not name.',
  ),
  state_output_terse: optional(
    () => arg.of('text', 'boolean', 'list'),
    'Under `filter`, the results that get a line, as `True,None`.',
  ),
  state_output_exclude: optional(
    () => arg.of('text', 'boolean', 'list'),
    'Under `filter`, the results that are left out.',
  ),
  state_verbose: setting(flag, true, 'Show states that succeeded and changed nothing.'),
  state_output_diff: setting(flag, false, 'Show only states that changed or failed.'),
  state_output_profile: setting(flag, true, 'Show when each state started and how long it took.'),
  state_output_pct: setting(flag, false, 'Add the shares of success and failure to the summary.'),
  state_compress_ids: setting(flag, false, 'Show the states of one ID that have one result as one.'),
  state_tabular: setting(flag, false, 'Align the one-line form of states in columns.'),
};

export type OutputSettings = ValuesOf<typeof outputSettings>;
