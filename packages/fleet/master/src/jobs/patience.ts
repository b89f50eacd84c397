import { UserError } from '@saltern/values';

/** Gives up waiting for the answer to a question, which goes its way all the same. */
export function withPatience<T>(answer: Promise<T>, patienceMs: number, complaint: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new UserError(complaint, { hint: 'What was asked may still take effect.' }));
    const timer = setTimeout(giveUp, patienceMs).unref();
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
