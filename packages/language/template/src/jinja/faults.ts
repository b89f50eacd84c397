import { UserError, type UserErrorOptions } from '@saltern/values';

/** The words with which Salt opens each kind of failure. Any other `UserError` is a plain "Jinja error". */
export const OPENING = {
  syntax: 'Jinja syntax error: ',
  undefined: 'Jinja variable ',
  function: 'Problem running salt function in Jinja template: ',
  other: 'Jinja error: ',
} as const;

/** A failure on its way to becoming a `RenderError`, which adds the file and the excerpt. */
export class Fault extends UserError {
  constructor(
    readonly kind: keyof typeof OPENING,
    message: string,
    options?: UserErrorOptions,
  ) {
    super(message, options);
  }
}

export const syntaxFault = (message: string, line: number, hint?: string): Fault =>
  new Fault('syntax', message, { place: { line }, hint });

/** Raises what would be an exception in Python. */
export function fail(message: string, hint?: string): never {
  throw new UserError(message, { hint });
}
