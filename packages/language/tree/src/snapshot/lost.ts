import { UserError } from '@saltern/values';

const LOST = 'so the job cannot have the files that it began with';

/** A job needs a file as it was, and cannot have it. */
export class SnapshotLostError extends UserError {
  constructor(cause: string) {
    super(`${cause}, ${LOST}`);
  }
}

/** That error's message within a text, which is all that comes back of it from a render. */
export const lossIn = (text: string): string | undefined => text.split('\n').find((line) => line.includes(LOST));
