import { fstatSync } from 'node:fs';
import { messageOf } from '@saltern/values';
import type Pino from 'pino';
import { openLogFile } from './log-file.ts';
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

export const SEVERITIES = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What a line is about. No field holds a secret, so a filter of the message redacts everything that is logged. */
interface LogFields {
  readonly jid?: string;
  readonly minion?: string;
}

export interface Logger extends Readonly<Record<Severity, (message: string) => void>> {
  /** A logger whose JSON lines have these fields as well. Text lines show only the message. */
  readonly child: (fields: LogFields) => Logger;
}

interface LogOptions {
  readonly level: LogLevel;
  readonly format: 'text' | 'json';
  readonly file?: { readonly path: string; readonly level: LogLevel };
}

type Sink = (severity: Severity, message: string, fields?: LogFields) => void;

/** A logger that hands each line to a function. To pass lines on to another logger, use `filteredLog`. */
export function loggerOf(write: Sink, fields?: LogFields): Logger {
  const at = (severity: Severity) => (message: string) => write(severity, message, fields);
  return {
    trace: at('trace'),
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    fatal: at('fatal'),
    child: (more) => loggerOf(write, { ...fields, ...more }),
  };
}

export const silentLog: Logger = loggerOf(() => {});

/** A logger that, like its children, puts each message through a filter such as a redactor. */
export const filteredLog = (log: Logger, filter: (message: string) => string): Logger =>
  loggerOf((severity, message, fields) => (fields ? log.child(fields) : log)[severity](filter(message)));

const SALT_LABELS: Partial<Record<Severity, string>> = { warn: 'WARNING', fatal: 'CRITICAL' };

function readable(severity: Severity, message: string): string {
  // What a minion or a file name put in a message must not drive the reader's terminal.
  const text = message.replace(/(?![\n\t])\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1));
  return `[${(SALT_LABELS[severity] ?? severity.toUpperCase()).padEnd(8)}] ${text}\n`;
}

function jsonLines(write: (line: string) => void): Sink {
  // Loading pino would be a quarter of a short command's time.
  const pino: typeof Pino = require('pino');
  const formatters = { level: (label: string) => ({ level: label }) };
  const logger = pino({ level: 'trace', formatters, timestamp: pino.stdTimeFunctions.isoTime }, { write });
  return (severity, message, fields = {}) => logger[severity](fields, '%s', message);
}

const SYSLOG_PRIORITIES: Record<Severity, number> = { trace: 7, debug: 7, info: 6, warn: 4, error: 3, fatal: 2 };

/** The variable is inherited, also by a process whose standard error goes elsewhere. */
function isJournal(): boolean {
  if (!process.env.JOURNAL_STREAM) return false;
  const { dev, ino } = fstatSync(2, { bigint: true });
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`;
}

function openTerminal(format: LogOptions['format']): Sink {
  const hasPriorities = isJournal();
  let prefix = '';
  // The journal makes an entry of each line, and takes its priority from its start.
  const write = (text: string) => void writeAll(2, prefix ? text.replace(/[^\n]*\n/g, `${prefix}$&`) : text);
  const sink: Sink = format === 'json' ? jsonLines(write) : (severity, message) => write(readable(severity, message));
  return (severity, message, fields) => {
    if (hasPriorities) prefix = `<${SYSLOG_PRIORITIES[severity]}>`;
    sink(severity, message, fields);
  };
}

function openFile(path: string, format: LogOptions['format'], terminal: Sink): Sink {
  try {
    const write = openLogFile(path);
    if (format === 'json') return jsonLines(write);
    return (severity, message) => write(`${new Date().toISOString()} ${readable(severity, message)}`);
  } catch (error) {
    terminal('error', `Cannot open the log ${path}: ${messageOf(error)}`);
    return () => {};
  }
}

/** Passes on the lines of a level and above, and opens their sink for the first of them. */
function fromLevel(level: LogLevel, open: () => Sink): Sink {
  const least = PINO_LEVELS[level];
  const wanted = least === 'silent' ? [] : SEVERITIES.slice(SEVERITIES.indexOf(least));
  let sink: Sink | undefined;
  return (severity, message, fields) => {
    if (!wanted.includes(severity)) return;
    sink ??= open();
    try {
      sink(severity, message, fields);
    } catch {
      // A full disk costs log lines, never the daemon.
    }
  };
}

/** Logs to standard error and, for a daemon, to its file. */
export function createLogger({ level, format, file }: LogOptions): Logger {
  const terminal = fromLevel(level, () => openTerminal(format));
  const inFile = file && fromLevel(file.level, () => openFile(file.path, format, terminal));
  return loggerOf((severity, message, fields) => {
    terminal(severity, message, fields);
    inFile?.(severity, message, fields);
  });
}

interface DaemonLogSettings {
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
