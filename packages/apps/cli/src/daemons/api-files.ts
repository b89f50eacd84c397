import { dirname, join } from 'node:path';
import type { ConfigSource, MasterSettings } from '@saltern/config';

/** The flags have replaced the master's own two paths. Without them, salt-api's lie beside those. */
export function apiFilesOf(settings: MasterSettings, { overrides }: ConfigSource) {
  const pathOf = (key: 'log_file' | 'pidfile', own: string | undefined, name: string): string =>
    overrides?.[key] === undefined ? (own ?? join(dirname(settings[key]), name)) : settings[key];
  const logFile = pathOf('log_file', settings.api_logfile, 'api');
  const pidFile = pathOf('pidfile', settings.api_pidfile, 'salt-api.pid');
  const accessLog = settings.rest_cherrypy?.get('log_access_file');
  const logs = typeof accessLog === 'string' && accessLog !== '' ? [logFile, accessLog] : [logFile];
  return { logFile, pidFile, logs, all: [...logs, pidFile] };
}
