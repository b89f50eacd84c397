import { kind } from './kinds.ts';

export const mastersSettings = {
  master: kind.listOf(kind.text).default(['salt']).describe("The master's host name or address."),
};
