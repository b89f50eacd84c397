import { kind } from './kinds.ts';

/** What the file states and their sources read. */
export const fileSettings = {
  backup_mode: kind.text.default('').describe('`minion` keeps a copy of each file that `file.managed` replaces.'),
  ca_bundle: kind.text
    .optional()
    .describe("The authorities that HTTPS servers are checked against; else the system's."),
  http_connect_timeout: kind.seconds.default(20).describe('How long connecting to an HTTP server may take.'),
  http_request_timeout: kind.seconds.default(3600).describe('How long a whole HTTP request may take.'),
  proxy_host: kind.text.optional().describe('An HTTP proxy for downloads and `http.query`.'),
  proxy_port: kind.count.default(3128).describe("That proxy's port."),
  proxy_username: kind.text.optional().describe('The user for that proxy.'),
  proxy_password: kind.text.optional().describe("That user's password."),
  no_proxy: kind.listOf(kind.text).default([]).describe('The hosts that are reached without the proxy.'),
};
