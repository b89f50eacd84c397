import { kind } from './kinds.ts';
import { optional, setting } from './setting.ts';

export const apiSettings = {
  rest_cherrypy: optional(
    kind.mapping,
    'How `salt-api` listens: `port`, `host`, `ssl_crt`, `ssl_key`, and the others of docs/api.md.',
  ),
  netapi_enable_clients: setting(
    kind.texts,
    [],
    'The clients that `salt-api` offers, such as `local` and `runner`. By default, none.',
  ),
  api_logfile: optional(kind.text, "The log of `salt-api`; else `api`, beside the master's."),
  api_pidfile: optional(kind.text, "Its process id; else `salt-api.pid`, beside the master's."),
};
