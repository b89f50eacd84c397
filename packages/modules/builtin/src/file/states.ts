import { serialize } from './serialize/serialize.ts';

export const states = { serialize };
