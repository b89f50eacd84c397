import { arg } from '@saltern/arguments';

/** Text that is written into one line of a file, and so can never start another entry. */
export const lineArg = arg.text.refine((text) => !/[\n\r\0]/.test(text), 'must not hold a line break');

/** Text for one field of a line: not empty, no blanks, no comment, and nothing that a tool would take for an option. */
export const wordArg = arg.text.refine(
  (text) => /^[^\s\0#-][^\s\0#]*$/.test(text),
  "must be one word that holds no '#' and does not start with '-'",
);
