import { kind } from './kinds.ts';
import { optional } from './setting.ts';

export const clusterSettings = {
  store: optional(kind.text, 'A `postgres://` URL that several masters share; else SQLite in `data_dir`.'),
};
