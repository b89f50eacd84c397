import { AccessError } from '@saltern/client';
import { UserError } from '@saltern/values';

/** A setting forbids it, whatever the caller's rights. */
export class PolicyRefusal extends UserError {}

/** The password was right. The caller is told no more than for a wrong one, but the record is. */
export class LoginRefusal extends AccessError {
  constructor(
    { refusal, message }: AccessError,
    readonly user: string,
    readonly why: string,
  ) {
    super(refusal, message);
  }
}

export const isRefusal = (error: unknown): boolean => error instanceof AccessError || error instanceof PolicyRefusal;

/** Without the sentence of Salt's that all begin with. */
export const reasonOf = ({ message }: Error): string => message.replace(/^Auth\w+ error occurred\. (?=.)/, '');
