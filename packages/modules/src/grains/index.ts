import { readingFunctions } from './reading.ts';

export const functions = { ...readingFunctions };
