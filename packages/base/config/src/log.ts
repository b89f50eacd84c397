import { messageOf } from '@saltern/values';
import type Pino from 'pino';
import { writeAll } from './write-all.ts';

const PINO_LEVELS = {
  all: 'trace',
  garbage: 'trace',
  trace: 'trace',
  debug: 'debug',
  profile: 'debug',
  info: 'info',
  warning: 'warn',
  error: 'error',
  critical: 'fatal',
  quiet: 'silent',
} as const;

export type LogLevel = keyof typeof PINO_LEVELS;
export const LOG_LEVELS = Object.keys(PINO_LEVELS) as LogLevel[];

/** Messages are plain text with no fields beside them, so that one filter can redact everything that is logged. */
export type Logger = Readonly<
  Record<'trace' | 'debug' | 'info' | 'warn' | 'error' | 'fatal', (message: string) => void>
>;

export interface LogOptions {
  readonly level: LogLevel;
  readonly format: 'text' | 'json';
  readonly file?: { readonly path: string; readonly level: LogLevel };
}

/** A logger that hands each line to a function, with its level. */
export function loggerOf(write: (level: keyof Logger, message: string) => void): Logger {
  const at = (level: keyof Logger) => (message: string) => write(level, message);
  return {
    trace: at('trace'),
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    fatal: at('fatal'),
  };
}

export const silentLog: Logger = loggerOf(() => {});

const SALT_LABELS: Record<string, string> = { warn: 'WARNING', fatal: 'CRITICAL' };

function readable({ level, time, msg }: { level: string; time?: string; msg: string }): string {
  // What a minion or a file name put in a message must not drive the reader's terminal.
  const text = msg.replace(/(?![\n\t])\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1));
  return `${time ? `${time} ` : ''}[${(SALT_LABELS[level] ?? level.toUpperCase()).padEnd(8)}] ${text}\n`;
}

const SEVERITIES = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];

/** Text on standard error needs nothing of pino, whose loading would be a quarter of a short command's time. */
const terminalText = loggerOf((level, msg) => {
  try {
    writeAll(2, readable({ level, msg }));
  } catch {
    // A full disk costs log lines, never the daemon.
  }
});

function openPino(destination: number | string, format: LogOptions['format']): Logger {
  const pino: typeof Pino = require('pino');
  const output = pino.destination({ dest: destination, sync: true, mkdir: true, mode: 0o600, maxLength: 2 ** 24 });
  // A full disk or a closed pipe costs log lines, never the daemon.
  output.on('error', () => {});
  const write = (line: string) => output.write(format === 'json' ? line : readable(JSON.parse(line)));
  const formatters = { level: (label: string) => ({ level: label }) };
  const logger = pino({ level: 'trace', formatters, timestamp: pino.stdTimeFunctions.isoTime }, { write });
  return loggerOf((severity, message) => logger[severity]('%s', message));
}

function sink(
  destination: number | string,
  level: LogLevel,
  format: LogOptions['format'],
  fallback = silentLog,
): Logger {
  const least = SEVERITIES.indexOf(PINO_LEVELS[level]);
  let opened: Logger | null | undefined;
  return loggerOf((severity, message) => {
    if (SEVERITIES.indexOf(severity) < least || opened === null) return;
    try {
      opened ??= destination === 2 && format === 'text' ? terminalText : openPino(destination, format);
    } catch (error) {
      opened = null;
      fallback.error(`Cannot open the log ${destination}: ${messageOf(error)}`);
    }
    opened?.[severity](message);
  });
}

/** Logs to standard error and, for a daemon, to its file. */
export function createLogger({ level, format, file }: LogOptions): Logger {
  const terminal = sink(2, level, format);
  if (!file) return terminal;
  const sinks = [terminal, sink(file.path, file.level, format, terminal)];
  return loggerOf((severity, message) => {
    for (const each of sinks) each[severity](message);
  });
}

export interface DaemonLogSettings {
  readonly log_level: LogLevel;
  readonly log_level_logfile?: LogLevel;
  readonly log_format: LogOptions['format'];
  readonly log_file: string;
}

/** For a daemon, and the processes that work for it. */
export const createDaemonLogger = ({
  log_level: level,
  log_level_logfile,
  log_format,
  log_file,
}: DaemonLogSettings): Logger =>
  createLogger({ level, format: log_format, file: { path: log_file, level: log_level_logfile ?? level } });
