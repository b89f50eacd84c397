import { kind } from './kinds.ts';

export const clusterSettings = {
  store: kind.text.optional().describe('A `postgres://` URL that several masters share; else SQLite in `data_dir`.'),
};
