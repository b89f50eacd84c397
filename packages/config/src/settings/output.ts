import * as z from 'zod';
import { kind } from './kinds.ts';

const STATE_OUTPUTS = ['full', 'terse', 'mixed', 'changes', 'filter'].flatMap((mode) => [mode, `${mode}_id`]);

/** How commands print results. */
export const outputSettings = {
  output: kind.text.optional().describe('The outputter to use when `--out` names none.'),
  output_indent: z
    .union([z.int(), z.literal('pretty')], 'must be a whole number')
    .optional()
    .describe('The indentation of `json`, `yaml` and `pprint`; a negative one gives the compact form.'),
  output_file: kind.text.optional().describe('A file that takes the results in place of standard output.'),
  output_file_append: kind.flag.default(false).describe('Add to `output_file` and keep what it holds.'),
  color: kind.flag.default(true).describe('Use colours on a terminal.'),
  force_color: kind.flag.default(false).describe('Use colours in a pipe or a file too.'),
  strip_colors: kind.flag
    .default(true)
    .describe("Disarm the colour codes in a minion's return. Other control characters always are."),
  state_output: kind
    .oneOf(...STATE_OUTPUTS)
    .default('full')
    .describe(
      'Which states get a block, not a line: `full` all, `terse` none, `mixed` failed ones, `changes` also changed ' +
        'ones, `filter` as the next two settings say. With `_id` after it, states go by ID, not name.',
    ),
  state_output_terse: kind.value.optional().describe('Under `filter`, the results that get a line, as `True,None`.'),
  state_output_exclude: kind.value.optional().describe('Under `filter`, the results that are left out.'),
  state_verbose: kind.flag.default(true).describe('Show states that succeeded and changed nothing.'),
  state_output_diff: kind.flag.default(false).describe('Show only states that changed or failed.'),
  state_output_profile: kind.flag.default(true).describe('Show when each state started and how long it took.'),
  state_output_pct: kind.flag.default(false).describe('Add the shares of success and failure to the summary.'),
  state_compress_ids: kind.flag.default(false).describe('Show the states of one ID that have one result as one.'),
  state_tabular: kind.flag.default(false).describe('Align the one-line form of states in columns.'),
};

export type OutputSettings = z.output<z.ZodObject<typeof outputSettings>>;
