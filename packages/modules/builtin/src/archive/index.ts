import { extracted } from './extracted.ts';

export const states = { extracted };
