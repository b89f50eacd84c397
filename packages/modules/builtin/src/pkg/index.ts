import { held, unheld } from './holds.ts';
import { installed } from './installed.ts';
import { latest, uptodate } from './latest.ts';
import { purged, removed } from './removed.ts';

export const states = { installed, latest, uptodate, removed, purged, held, unheld };
