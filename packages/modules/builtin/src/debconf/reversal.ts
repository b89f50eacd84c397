import {
  type Host,
  perform,
  type ReadContext,
  type ReadOnlyHost,
  type Reversal,
  type Step,
  secret,
  step,
} from '@saltern/kit';
import { type Answer, storedValues, storing } from './database.ts';

/** `value` is null for a question that debconf does not know. */
type Standing = {
  readonly owner: string;
  readonly question: string;
  readonly value: string | null;
  readonly seen: string;
}[];

/** What the earlier states of a preview would have answered. */
export const assumedAnswers = (host: ReadOnlyHost) =>
  host.assumed?.get(assumedAnswers) as Map<string, string> | undefined;

/** The steps that store the answers, which the later states of a preview see too. */
export function assuming(answers: readonly Answer[]): Step[] {
  const given = answers.flatMap(({ question, type, value }) => (type === 'seen' ? [] : [[question, value] as const]));
  const pretend = (host: Host): void =>
    void host.assumed?.set(assumedAnswers, new Map([...(assumedAnswers(host) ?? []), ...given]));
  return storing(answers).map((one) => (one.action ? { ...one, pretend } : one));
}

export const answersReversal = <Args>(
  answersIn: (args: Args, context: ReadContext) => Answer[] | Promise<Answer[]>,
): Reversal<Args, unknown, Standing> => ({
  async read(args, context) {
    const [answers, { commands }] = [await answersIn(args, context), context.host];
    const values = await storedValues(commands, answers);
    const seen = await storedValues(commands, answers, (question) => `FGET ${question} seen`);
    return answers.map(({ owner, question }) => ({
      owner,
      question,
      value: values.get(question) ?? null,
      seen: seen.get(question) ?? 'false',
    }));
  },
  // A package's script may have used up an answer, as many do with a password, or the file may have gained others.
  hasMoved: (left, now, before) =>
    now.some(({ question, value }) => {
      const known = [...left, ...before].filter((one) => one.question === question);
      return value !== null && known.length > 0 && known.every((one) => one.value !== value);
    }),
  async restore(_args, { before }, context) {
    const requestsOf = ({ question, value, seen }: Standing[number]): string =>
      value === null ? `UNREGISTER ${question}\n` : `SET ${question} ${value}\nFSET ${question} seen ${seen}\n`;
    for (const owner of new Set(before.map((one) => one.owner))) {
      const stdin = secret(
        before
          .filter((one) => one.owner === owner)
          .map(requestsOf)
          .join(''),
      );
      await perform(context, [step.run(['debconf-communicate', '--', owner], { stdin, allow: [10] })]);
    }
  },
});
