import { changingFunctions } from './changing.ts';
import { readingFunctions } from './reading.ts';

export const functions = { ...readingFunctions, ...changingFunctions };
export { states } from './states.ts';
