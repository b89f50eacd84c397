import { optional, text } from './setting.ts';

export const clusterSettings = {
  store: optional(
    text,
    'A `postgres://` URL that several masters share; else SQLite in `data_dir`. In the URL, write `@ / ? ' +
      '# %` as `%40 %2F %3F %23 %25`. The password may come from `PGPASSWORD` instead, and no message shows ' +
      'it. `sslrootcert=FILE` names a private authority, and `postgres:///saltern?host=/run/postgresql` a ' +
      "Unix socket. The database's collation does not matter. A master opens up to 10 connections. It gives " +
      'up connecting after 5 seconds, a silent query after 8, and waiting for a lock after 7.2. The server ' +
      'ends a transaction in which a master stalls for 4.8 seconds. A master that starts while the database ' +
      'is away tries again every second, except with `-d`.',
  ),
};
