import { fetchingFunctions } from './fetching.ts';
import { listingFunctions } from './listing.ts';

export const functions = { ...fetchingFunctions, ...listingFunctions };
