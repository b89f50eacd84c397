import { optional, text } from './setting.ts';

export const clusterSettings = {
  store: optional(text, 'A `postgres://` URL that several masters share; else SQLite in `data_dir`.'),
};
