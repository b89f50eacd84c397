import { UserError } from '@saltern/data';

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
