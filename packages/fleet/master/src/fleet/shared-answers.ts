interface Attempt<T> {
  readonly number: number;
  readonly isCurrent: () => boolean;
  readonly answer: Promise<T>;
  /** Set once it is there. */
  bytes?: number;
  expiry?: NodeJS.Timeout;
}

const KEEP_MS = 30_000;
const [MOST_ANSWERS, MOST_BYTES] = [1000, 64 * 2 ** 20];

/** Works an answer out once for all who ask the same, without giving anyone one from before a change. */
export class SharedAnswers<T extends { readonly bytes: number }> {
  private readonly attempts = new Map<string, Attempt<T>>();
  private begun = 0;
  private bytes = 0;

  /** `watch` is called before `find`, and gives the test of whether nothing has changed since. */
  async obtain(question: string, watch: () => () => boolean, find: () => Promise<T>): Promise<T> {
    const begunBefore = this.begun;
    for (let known = this.attempts.get(question); known; known = this.attempts.get(question)) {
      if (known.number > begunBefore || known.isCurrent()) return known.answer;
      if (known.bytes === undefined) await known.answer.catch(() => {});
      else this.drop(question, known);
    }
    const attempt: Attempt<T> = { number: ++this.begun, isCurrent: watch(), answer: find() };
    this.attempts.set(question, attempt);
    attempt.answer.then(
      ({ bytes }) => this.keep(question, attempt, bytes + question.length),
      () => this.drop(question, attempt),
    );
    return attempt.answer;
  }

  private keep(question: string, attempt: Attempt<T>, bytes: number): void {
    attempt.bytes = bytes;
    this.bytes += bytes;
    for (const [oldest, each] of this.attempts) {
      if (this.bytes <= MOST_BYTES && this.attempts.size <= MOST_ANSWERS) break;
      if (each.bytes !== undefined) this.drop(oldest, each);
    }
    if (this.attempts.get(question) === attempt)
      attempt.expiry = setTimeout(() => this.drop(question, attempt), KEEP_MS).unref();
  }

  private drop(question: string, attempt: Attempt<T>): void {
    clearTimeout(attempt.expiry);
    this.bytes -= attempt.bytes ?? 0;
    this.attempts.delete(question);
  }
}
