import { arg } from '@saltern/arguments';
import { optional, setting, text, texts } from './setting.ts';

export const apiSettings = {
  rest_cherrypy: optional(
    () => arg.mapping,
    'How `salt-api` listens: `port`, `host`, `ssl_crt`, `ssl_key`, and the other keys in the reference of the ' +
      'HTTP API.',
  ),
  netapi_enable_clients: setting(
    texts,
    [],
    'The clients that `salt-api` offers, such as `local` and `runner`. By default, none.',
  ),
  api_logfile: optional(text, "The log of `salt-api`; else `api`, beside the master's."),
  api_pidfile: optional(text, "Its process id; else `salt-api.pid`, beside the master's."),
};
