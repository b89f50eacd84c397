import { arg } from '@saltern/arguments';
import { flag, optional, setting, text, texts } from './setting.ts';

/** What the file states and their sources read. */
export const fileSettings = {
  backup_mode: setting(text, '', '`minion` keeps a copy of each file that `file.managed` replaces.'),
  obfuscate_templates: setting(
    flag,
    false,
    'File states show `<Obfuscated Template>` in place of every diff. A grain or pillar key does the same.',
  ),
  ca_bundle: optional(
    text,
    "The authorities that HTTPS servers are checked against; else `SSL_CERT_FILE`, or the system's.",
  ),
  http_connect_timeout: setting(() => arg.seconds, 20, 'How long connecting to an HTTP server may take.'),
  http_request_timeout: setting(() => arg.seconds, 3600, 'How long a whole HTTP request may take.'),
  proxy_host: optional(text, 'An HTTP proxy for downloads and `http.query`.'),
  proxy_port: setting(() => arg.count, 3128, "That proxy's port."),
  proxy_username: optional(text, 'The user for that proxy.'),
  proxy_password: optional(text, "That user's password."),
  no_proxy: setting(texts, [], 'The hosts that are reached without the proxy.'),
};
