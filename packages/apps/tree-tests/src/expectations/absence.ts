import { isMapping } from '@saltern/values';
import type { Entry } from '../format/entry.ts';
import { ABSENT_KEYS } from '../format/keys.ts';
import type { Spelling } from '../spelling.ts';
import { type Check, failure, type Subject } from './check.ts';

/** One thing that must not be there. */
export interface Absence {
  /** Fails for a minion that has it. */
  readonly check: Check;
  isSpelt(spelling: Spelling, subject: Subject): boolean | Promise<boolean>;
  /** It is left out of messages. */
  readonly mayBeSecret?: boolean;
}

async function couldFail({ check, isSpelt }: Absence, subject: Subject): Promise<boolean> {
  if (await isSpelt(await subject.spelling(), subject)) return true;
  for await (const neighbour of subject.neighbours())
    if ((await check({ ...subject, ...neighbour })).length > 0) return true;
  return false;
}

/** A misspelt name is absent from every minion. So the tree must spell it, or give it to another test of the file. */
export const absenceChecks = (entry: Entry, read: (item: Entry) => Absence): Check[] =>
  entry.items().map((item) => {
    if (isMapping(item.value)) return read(item.fields(ABSENT_KEYS).unknown as Entry).check;
    const [absence, name] = [read(item), item.text()];
    return async (subject) => {
      const failures = await absence.check(subject);
      if (failures.length > 0 || (await couldFail(absence, subject))) return failures;
      const [what, written] = absence.mayBeSecret ? ['this text', 'TEXT'] : [`"${name}"`, name];
      const sentences = [
        `Neither the tree nor a test of this file has ${what}, so its absence shows nothing.`,
        !absence.mayBeSecret && (await subject.spelling()).hintFor(name),
        `If it is spelt right, write {unknown: ${written}}.`,
      ];
      return failure(item, sentences.filter(Boolean).join(' '));
    };
  });
