import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, mkdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ConfigSource, Logger } from '@saltern/config';
import { readIfPresent, writeAtomically } from '@saltern/disk';
import { describeError, messageOf } from '@saltern/values';
import { addSpelling, type CommonFlags, configSource, createCommand, parseCommand } from '../flags/command.ts';
import { addHelpSection, type HelpSection } from '../flags/help.ts';
import { writeError } from '../output/streams.ts';
import { notifyReady, reportOutcome } from './supervisor.ts';

interface DaemonFlags extends CommonFlags {
  readonly daemon?: true;
  readonly pidFile?: string;
}

export function readDaemonFlags(
  name: string,
  description: string,
  argv: string[],
  sections: Readonly<Record<string, HelpSection>>,
): { source: ConfigSource; detach: boolean } {
  const command = createCommand(name, description)
    .option('-d, --daemon', 'Go to the background once it has started')
    .option('--pid-file <file>', 'Write the process id to this file');
  addSpelling(command, '--log-level-logfile <level>', 'logFileLevel');
  for (const [title, content] of Object.entries(sections)) addHelpSection(command, title, content);
  const { flags } = parseCommand<DaemonFlags>(command, argv);
  process.title = name;
  const overrides = { pidfile: flags.pidFile, log_file: flags.logFile };
  // The process that `-d` starts has the same flags, and a channel to the one that started it.
  return { source: configSource(flags, overrides), detach: flags.daemon === true && !process.send };
}

/** Starts this command again in the background, and gives the exit status once that has started or failed to. */
export async function startDetached(): Promise<number> {
  const child = spawn(process.execPath, process.argv.slice(1), {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  child.stderr?.on('data', (chunk) => writeError(String(chunk)));
  const [outcome] = await Promise.race([once(child, 'message'), once(child, 'close')]);
  if (outcome !== 'started') return Number(outcome) || 1;
  child.stderr?.destroy();
  child.unref();
  return 0;
}

let hasMissedReload = false;

/** Resolves to the signal that ends the daemon. Call it before starting, so that none is missed. */
export function stopSignal(...more: NodeJS.Signals[]): Promise<NodeJS.Signals> {
  // Left alone, it would end the daemon.
  process.on('SIGHUP', () => {
    hasMissedReload = true;
  });
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', ...more] as const) process.once(signal, () => resolve(signal));
  });
}

/** Reloads one at a time, and at once if the signal came during the start. */
export function reloadOnHangUp(log: Logger, reload: () => Promise<void>): void {
  let last = Promise.resolve();
  const ask = (): void => {
    last = last.then(reload).then(
      () => reportOutcome('ok', log),
      (error) => {
        log.error(`Cannot reload, so the old config stays in force: ${describeError(error)}`);
        reportOutcome('failed', log);
      },
    );
  };
  process.on('SIGHUP', ask);
  if (hasMissedReload) ask();
}

function mayWrite(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Tells whoever waits for the start, and keeps the pid file until the process ends. */
export function announceStart(pidFile: string, log: Logger): void {
  const pid = `${process.pid}\n`;
  try {
    mkdirSync(dirname(pidFile), { recursive: true });
    // Under the setting `user`, the file is the daemon's and its folder is not.
    const ownsFolder = mayWrite(dirname(pidFile));
    if (ownsFolder) writeAtomically(pidFile, pid, { mode: 0o644, durable: false });
    else writeFileSync(pidFile, pid);
    process.on(
      'exit',
      () => readIfPresent(pidFile)?.toString() === pid && (ownsFolder ? rmSync : truncateSync)(pidFile),
    );
  } catch (error) {
    log.warn(`Cannot write the pid file ${pidFile}: ${messageOf(error)}`);
  }
  reportOutcome('ok', log);
  notifyReady(log);
  process.send?.('started', () => process.disconnect());
}
