import { timerMs, UserError } from '@saltern/values';

/** Gives up waiting for the answer to a question, which goes its way all the same. */
export function withTimeout<T>(answer: Promise<T>, timeoutMs: number, message: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new UserError(message, { hint: 'What was asked may still take effect.' }));
    const timer = setTimeout(giveUp, timerMs(timeoutMs)).unref();
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
