import { UserError } from '@saltern/values';

/** Why there is no session. Trying again may help, which is what sets it apart from the master's no to one request. */
export class ConnectionError extends UserError {
  constructor(
    /** `unreachable`, `pending`, `rejected`, `denied`, `deleted`, `version` and the like. */
    readonly reason: string,
    message: string,
    cause?: unknown,
  ) {
    super(message, { cause });
  }
}

/** This message will never be taken, however often it is sent. */
export class UnsendableError extends UserError {}

/** The master has ended the session for a message that it cannot read. It does not say which. */
export const isCalledMalformed = (error: unknown): error is ConnectionError =>
  error instanceof ConnectionError && error.reason === 'malformed';
