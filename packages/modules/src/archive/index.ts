import { extracted } from './extracted.ts';

export { functions } from './functions.ts';

export const states = { extracted };
