import { editingFunctions } from './editing.ts';
import { listingFunctions } from './listing.ts';
import { timingFunctions } from './timing.ts';

export { states } from './states.ts';

export const functions = { ...editingFunctions, ...listingFunctions, ...timingFunctions };
