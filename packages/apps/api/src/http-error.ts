import { UserError } from '@saltern/values';

/** A refusal with a status of its own. Any other `UserError` is a 400. */
export class HttpError extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
