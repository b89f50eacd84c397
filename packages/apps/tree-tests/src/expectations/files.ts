import { parseJson, parseYaml } from '@saltern/codecs';
import type { WrittenFile } from '@saltern/impact';
import { compileRegex, isWithin, matchesGlob } from '@saltern/text';
import { lookup, messageOf, repr, UserError, unlessUserError, type Value } from '@saltern/values';
import type { Entry } from '../format/entry.ts';
import { FILE_KEYS } from '../format/keys.ts';
import { absenceChecks } from './absence.ts';
import { type Check, excerpt, type Failure, failure, failuresOf, isSame, mismatch, type Subject } from './check.ts';
import { pathIn, type Write, writesOf } from './writes.ts';

const whole = async (file: WrittenFile): Promise<string> =>
  file.text === '' ? 'It is empty.' : `It has:\n${excerpt((await file.shownLines()).join('\n'))}`;

type FileCheck = (file: WrittenFile) => Promise<Failure[]>;

function equalsCheck(entry: Entry): FileCheck {
  const expected = entry.value === '' ? '' : entry.text();
  return async (file) => {
    if (file.text === expected) return [];
    const diff = await file.shownDiffFrom(expected);
    return failure(entry, `${file.path} differs (- expected, + found):\n${excerpt(diff)}`);
  };
}

function containsCheck(item: Entry): FileCheck {
  const part = item.text();
  return async (file) =>
    file.text.includes(part) ? [] : failure(item, `${file.path} should contain ${repr(part)}. ${await whole(file)}`);
}

/** What must not be there may be a secret, which the test file has and a report should not. */
function lacksCheck(item: Entry): FileCheck {
  const part = item.text();
  return async (file) => {
    const offset = file.text.indexOf(part);
    if (offset < 0) return [];
    const at = file.text.slice(0, offset).split('\n').length - 1;
    const line = excerpt((await file.shownLines())[at] ?? '');
    return failure(item, `${file.path} has a text that it should lack, in line ${at + 1}:\n${line}`);
  };
}

function matchesCheck(item: Entry): FileCheck {
  const pattern = item.text();
  try {
    const regex = compileRegex(pattern, { multiline: true });
    return async (file) =>
      regex.search(file.text) ? [] : failure(item, `${file.path} should match ${pattern}. ${await whole(file)}`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return item.refuse(messageOf(error));
  }
}

function parsedCheck(entry: Entry, format: string, parse: (text: string) => Value): FileCheck {
  const expectations = entry.entries();
  return async (file) => {
    const data = unlessUserError(() => parse(file.text));
    if (data === undefined) return failure(entry, `${file.path} is not ${format}. ${await whole(file)}`);
    return failuresOf(
      expectations.map((expected) => async () => {
        const found = lookup(data, expected.key);
        if (found !== undefined && isSame(found, expected.value)) return [];
        // With labels in place of values, JSON is only YAML.
        const lines = await file.shownLines();
        const shown = lookup(unlessUserError(() => parseYaml(lines.join('\n'))) ?? null, expected.key);
        const told = found === undefined ? 'no such key' : shown === undefined ? '<pillar>' : repr(shown);
        return failure(expected, mismatch(`${expected.key} in ${file.path} differs.`, repr(expected.value), told));
      }),
      file,
    );
  };
}

/** The last write that decides the text. */
function writeOf(compiled: Subject, path: string): Write | undefined {
  const writes = writesOf(compiled).filter((write) => write.path === path);
  return writes.findLast(({ keepsText }) => !keepsText) ?? writes.at(-1);
}

const onFile =
  (path: string, check: FileCheck): Check =>
  (compiled) => {
    const file = writeOf(compiled, path)?.file;
    return file ? check(file) : [];
  };

/** A template puts a line together from its own words and the minion's values. */
const lacksChecks = (entry: Entry, path: string): Check[] =>
  absenceChecks(entry, (item) => ({
    mayBeSecret: true,
    check: onFile(path, lacksCheck(item)),
    isSpelt(spelling, { highstate: { pillar = null, minion } }) {
      const values = repr([pillar, minion.grains]);
      return (item.text().match(/\p{L}+/gu) ?? []).every((word) => values.includes(word) || spelling.hasPart(word));
    },
  }));

const READERS: Readonly<Record<Exclude<keyof typeof FILE_KEYS, 'lacks'>, (entry: Entry) => FileCheck[]>> = {
  equals: (entry) => [equalsCheck(entry)],
  contains: (entry) => entry.items().map(containsCheck),
  matches: (entry) => entry.items().map(matchesCheck),
  yaml: (entry) => [parsedCheck(entry, 'YAML', parseYaml)],
  json: (entry) => [parsedCheck(entry, 'JSON', parseJson)],
};

export const fileChecks = (entry: Entry): Check[] =>
  entry.entries().map((one) => {
    const path = pathIn(one, one.key);
    const checks = Object.entries(one.fields(FILE_KEYS)).flatMap(([key, field]) =>
      key === 'lacks'
        ? lacksChecks(field, path)
        : READERS[key as keyof typeof READERS](field).map((check) => onFile(path, check)),
    );
    return async (compiled) => {
      const last = writeOf(compiled, path);
      if (!last) return failure(one, `No state writes ${path}.`);
      if (last.file) return failuresOf(checks, compiled);
      const { chunk } = last.state;
      const writer = `"${await compiled.shown.nameOf(chunk, 'id')}", a ${chunk.module}.${chunk.fun}`;
      return failure(one, `The tree does not give the text that ${writer}, leaves in ${path}. Expect its arguments.`);
    };
  });

export const noFileChecks = (entry: Entry): Check[] =>
  absenceChecks(entry, (item) => {
    const pattern = pathIn(item, item.text());
    const fits = (path: string): boolean => isWithin(pattern, path) || matchesGlob(pattern, path);
    return {
      isSpelt: (spelling) => spelling.hasName(pattern),
      async check(compiled) {
        const write = writesOf(compiled).find(({ path, state }) => state.chunk.fun !== 'absent' && fits(path));
        if (!write) return [];
        const id = await compiled.shown.nameOf(write.state.chunk, 'id');
        return failure(item, `"${id}" writes ${pattern}, and should not.`);
      },
    };
  });
