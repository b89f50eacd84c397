import { arg } from '@saltern/kit';
import * as z from 'zod';

/** The name of a user or group. Colons and commas separate the fields and members of the account files. */
export const accountName = arg.text.refine(
  (name) => /^[^-+\s:,/\0][^:,/\n\r\0]*$/.test(name),
  "must be an account's name, which does not start with '-' and holds no ':', ',', '/' or line break",
);

/** A list of names, or one text with commas between them. */
export const accountNames = z
  .preprocess(
    (input) => (typeof input === 'string' ? input.split(',').flatMap((name) => name.trim() || []) : input),
    arg.list(accountName),
  )
  .meta({ type: 'list' });

/** A list that a state makes the whole truth. Text that rendered empty says nothing, where `[]` says none. */
export const namesIfGiven = z
  .preprocess(
    (input) => (typeof input === 'string' && input.trim() === '' ? undefined : input),
    accountNames.optional(),
  )
  .meta({ type: 'list' })
  .optional();

/** One field of a line in /etc/passwd or /etc/shadow. */
export const fieldArg = arg.text.refine((text) => !/[:\n\r\0]/.test(text), "must not hold ':' or a line break");

export const sortedNames = (names: Iterable<string>): string[] => [...new Set(names)].sort();

export const localArg = arg.unsupported("accounts are changed with shadow-utils' tools, not with libuser's", false);
