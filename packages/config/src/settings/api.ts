import { kind } from './kinds.ts';

export const apiSettings = {
  rest_cherrypy: kind.mapping
    .optional()
    .describe('How `salt-api` listens: `port`, `host`, `ssl_crt`, `ssl_key`, and the others of docs/api.md.'),
  netapi_enable_clients: kind
    .listOf(kind.text)
    .default([])
    .describe('The clients that `salt-api` offers, such as `local` and `runner`. By default, none.'),
  api_logfile: kind.text.optional().describe("The log of `salt-api`; else `api`, beside the master's."),
  api_pidfile: kind.text.optional().describe("Its process id; else `salt-api.pid`, beside the master's."),
};
