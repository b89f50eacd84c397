import { repoFunctions } from '../pkgrepo/functions.ts';
import { held, unheld } from './holds.ts';
import { installed } from './installed.ts';
import { latest, uptodate } from './latest.ts';
import { operationFunctions } from './operations.ts';
import { queryFunctions } from './queries.ts';
import { purged, removed } from './removed.ts';

export const functions = { ...queryFunctions, ...operationFunctions, ...repoFunctions };
export const states = { installed, latest, uptodate, removed, purged, held, unheld };
