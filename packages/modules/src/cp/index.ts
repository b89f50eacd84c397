import { listingFunctions } from './listing.ts';

export const functions = { ...listingFunctions };
