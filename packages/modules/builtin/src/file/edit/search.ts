import { arg, defineFunction, openExistingTarget, openTarget, withoutLeading } from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import * as z from 'zod';
import { bufsizeArg, compileFilePattern, flagsArg, MULTILINE, textToMatch } from './patterns.ts';

const path = arg.text.describe('The file to search.');

const search = defineFunction({
  doc: 'Whether a regular expression matches somewhere in a file.',
  examples: ["salt '*' file.search /etc/ssh/sshd_config '^PermitRootLogin yes'"],
  args: z.object({
    path,
    pattern: arg.text.describe('A Python regular expression.'),
    flags: flagsArg,
    bufsize: bufsizeArg,
    ignore_if_missing: arg.flag.default(false).describe('Return False for a missing file, rather than fail.'),
    multiline: arg.flag.default(false).describe('Add MULTILINE to `flags`.'),
  }),
  run({ path: name, pattern, flags, ignore_if_missing, multiline }, context) {
    const { file } = (ignore_if_missing ? openTarget : openExistingTarget)(context, name);
    const regex = compileFilePattern(pattern, multiline ? [...flags, MULTILINE] : flags);
    return file.bytes !== undefined && regex.search(textToMatch(file, pattern).text) !== undefined;
  },
});

const contains = defineFunction({
  doc: 'Whether a file exists and holds a text.',
  examples: ["salt '*' file.contains /etc/hosts db1"],
  args: z.object({ path, text: arg.text.describe('The text, without the blanks at its ends.') }),
  run({ path: name, text }, context) {
    const { file } = openTarget(context, name);
    return file.bytes !== undefined && textToMatch(file).text.includes(text.trim());
  },
});

const containsRegex = defineFunction({
  doc: 'Whether a file exists and has a line in which a regular expression matches.',
  args: z.object({
    path,
    regex: arg.text.describe('A Python regular expression.'),
    lchar: arg.text.default('').describe('Characters to drop from the start of each line first.'),
  }),
  run({ path: name, regex, lchar }, context) {
    const compiled = compileRegex(regex);
    const { lines } = openTarget(context, name).file;
    return lines.some(({ text, end }) => compiled.search(withoutLeading(text, lchar) + end.slice(-1)));
  },
});

export const functions = { search, contains, contains_regex: containsRegex };
