import {
  applyEdit,
  arg,
  defineState,
  inspectTarget,
  type Line,
  lineArg,
  pathArg,
  refused,
  settled,
  showChangesArg,
  shownDiff,
  type TextFile,
  withLines,
  withoutLeading,
} from '@saltern/kit';
import { str, typeName, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const keyValueArgs = z.object({
  name: pathArg,
  key: lineArg.optional().describe('The key to set, with `value`.'),
  value: arg.of('text', 'boolean').optional().describe('The value of `key`.'),
  key_values: arg.mapping.optional().describe('Several keys and their values, in place of `key` and `value`.'),
  separator: lineArg.default('=').describe('What stands between a key and its value.'),
  append_if_not_found: arg.flag.default(false).describe('Add a missing key at the end.'),
  prepend_if_not_found: arg.flag.default(false).describe('Add a missing key at the start.'),
  search_only: arg.flag.default(false).describe('Only tell how many lines differ.'),
  show_changes: showChangesArg,
  ignore_if_missing: arg.flag.default(false).describe('A missing file is no failure.'),
  count: arg.integer.default(1).describe('How many lines each key may have. Further ones are removed; -1 keeps all.'),
  uncomment: arg.text.optional().describe('Characters to drop from the start of a line when looking for a key.'),
  key_ignore_case: arg.flag.default(false).describe('Match keys in any letter case, and keep their spelling.'),
  value_ignore_case: arg.flag.default(false).describe('A value in another letter case counts as right.'),
  create_if_missing: arg.flag.default(false).describe('Make a missing file, with the keys.'),
});

type KeyValueArgs = z.output<typeof keyValueArgs>;

interface Setting {
  readonly key: string;
  readonly value: Value;
  /** How many more lines it is to have; negative for any number. */
  left: number;
}

function settingsOf({ key, value = null, key_values, count }: KeyValueArgs): Setting[] {
  const single = key !== undefined && value !== null;
  if (single && key_values?.size) throw new UserError('file.keyvalue can not combine key_values with key and value');
  const pairs: [Value, Value][] = single ? [[key, value]] : [...(key_values ?? [])];
  if (pairs.length === 0) throw new UserError('file.keyvalue key and value not supplied and key_values is empty');
  const broken = pairs.find((pair) => /[\r\n]/.test(pair.map(str).join('')));
  if (broken) throw new UserError(`The key '${str(broken[0]).trim()}' or its value holds a line break`);
  return pairs.map(([name, wanted]) => ({ key: str(name), value: wanted, left: count }));
}

interface KeyValueEdit {
  readonly lines: (Line | string)[];
  readonly diff: string[];
  changed: number;
}

function correctLines(file: TextFile, settings: readonly Setting[], args: KeyValueArgs): KeyValueEdit {
  const { separator, uncomment = '' } = args;
  const fold = (text: string, ignoreCase: boolean): string => (ignoreCase ? text.toLowerCase() : text);
  const byKey = new Map(settings.map((setting) => [fold(setting.key, args.key_ignore_case), setting]));
  const edit: KeyValueEdit = { lines: [], diff: [], changed: 0 };
  for (const line of file.lines) {
    const bare = withoutLeading(line.text, uncomment);
    const at = bare.indexOf(separator);
    const [key, isCommented] = [bare.slice(0, at), bare !== line.text];
    const setting = at < 0 ? undefined : byKey.get(fold(key, args.key_ignore_case));
    if (setting === undefined || (isCommented && setting.left <= 0)) {
      edit.lines.push(line);
      continue;
    }
    const [found, wanted] = [bare.slice(at + separator.length).trim(), str(setting.value).trim()];
    const isRight = !isCommented && fold(found, args.value_ignore_case) === fold(wanted, args.value_ignore_case);
    const isSurplus = setting.left === 0;
    const text = isRight ? line.text : key + separator + str(setting.value);
    if (!isSurplus) edit.lines.push({ ...line, text });
    if (setting.left > 0) setting.left--;
    if (isRight && !isSurplus) continue;
    const origin = typeof setting.value === 'string' ? '' : ` (from ${typeName(setting.value)} type)`;
    edit.diff.push(`- ${line.text}\n`, isSurplus ? '' : `+ ${text}${origin}\n`);
    edit.changed++;
  }
  return edit;
}

function setKeyValues(file: TextFile, args: KeyValueArgs): KeyValueEdit {
  const settings = settingsOf(args);
  const edit = correctLines(file, settings, args);
  const fold = (text: string): string => (args.key_ignore_case ? text.toLowerCase() : text);
  const isAbsent = (key: string): boolean => !file.lines.some(({ text }) => fold(text).startsWith(fold(key)));
  const missing = settings
    .filter(({ key, left }) => left > 0 || (left < 0 && isAbsent(key + args.separator)))
    .flatMap(({ key, value, left }) => Array<string>(Math.max(left, 1)).fill(key + args.separator + str(value)));
  if (missing.length === 0 || !(args.append_if_not_found || args.prepend_if_not_found)) return edit;
  const [added, changed] = [missing.map((line) => `+ ${line}\n`), edit.changed + missing.length];
  return args.append_if_not_found
    ? { lines: [...edit.lines, ...missing], diff: [...edit.diff, '- <EOF>\n', ...added, '+ <EOF>\n'], changed }
    : { lines: [...missing, ...edit.lines], diff: ['  <SOF>\n', ...added, ...edit.diff], changed };
}

const keyValueState = defineState({
  doc: 'Sets keys in a file of lines that each hold a key, a separator and a value.',
  examples: ['/etc/default/app:\n  file.keyvalue:\n    - key: PORT\n    - value: 8080'],
  args: keyValueArgs,
  inspect: ({ name }, context) => inspectTarget(context, name),
  plan(args, target) {
    const { file } = target;
    const creates = file.bytes === undefined && args.create_if_missing;
    const { lines, diff, changed } = setKeyValues(file, creates ? { ...args, append_if_not_found: true } : args);
    if (file.bytes === undefined && !creates)
      return (args.ignore_if_missing ? settled : refused)(`unable to open ${file.path}`);
    if (changed === 0) return settled('');
    if (args.search_only) return settled(`${changed} lines of ${file.path} differ, and are left as they are`);
    const shown = args.show_changes ? shownDiff(target, () => diff.join('')) : undefined;
    const predicted = shown === undefined ? '' : `\nPredicted diff:\n${shown.replace(/^(?=.)/gm, '\r\t\t')}`;
    return {
      steps: [{ rewrite: withLines(file, lines), changes: { diff: shown } }],
      would: `File ${file.path} is set to be changed (${changed} lines)${predicted}`,
      did: `Changed ${changed} lines`,
    };
  },
  apply: applyEdit,
});

export const states = { keyvalue: keyValueState };
