import type { Answers } from '@saltern/impact';
import { parseFunctionArguments } from '@saltern/jobs';
import { splitShellWords } from '@saltern/text';
import { clone, equals, type Mapping, str, unlessUserError, type Value } from '@saltern/values';
import type { Entry } from './entry.ts';

/** A template may pass `'80'` where the command line reads a number. */
const isSame = (written: Value, given: Value | undefined): boolean =>
  given !== undefined && (equals(written, given) || str(written) === str(given));

function readAnswer(entry: Entry) {
  const [name = '', ...words] = unlessUserError(() => splitShellWords(entry.key)) ?? [];
  if (!/^\w+(\.\w+)?$/.test(name))
    entry.refuse(`"${entry.key}" is not a call`, `Write it as for salt-call, such as cmd.run 'hostname -f'.`);
  const wanted = parseFunctionArguments(name, words);
  const fits = (args: readonly Value[], kwargs: Mapping): boolean =>
    wanted.args.every((value, at) => isSame(value, args[at])) &&
    [...wanted.kwargs].every(([key, value]) => isSame(value, kwargs.get(key)));
  return { name, length: words.length, fits, value: entry.value };
}

export function readAnswers(entry: Entry): Answers {
  const answers = entry
    .entries()
    .map(readAnswer)
    .sort((one, other) => other.length - one.length);
  return {
    has: (name) => answers.some((answer) => answer.name === name),
    to(name, args, kwargs) {
      const found = answers.find((answer) => answer.name === name && answer.fits(args, kwargs));
      // A template may change what it is given.
      return found && clone(found.value);
    },
  };
}
