import { existsSync, readdirSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JobReturn, OwnJob } from '@saltern/bus';
import {
  isAlive,
  makePrivateFolder,
  markOf,
  packStored,
  pidOf,
  readIfPresent,
  unpackStored,
  writeAtomically,
} from '@saltern/disk';
import type { RunningJob } from '@saltern/engine';
import type { Mapping, Value } from '@saltern/values';

const SIGKILL = 9;
/** HUP, INT, QUIT, KILL and TERM. */
const ENDING_SIGNALS = [1, 2, 3, SIGKILL, 15];
const LASTING_PARTS = ['return', 'own', 'reboot', 'duty', 'pillar'];

/** To sign in after a run, or else to undo it. */
export type Duty = {
  readonly withinMs: number;
  readonly user: string;
  /** When the run was seen to have ended, and in which boot. */
  readonly endedAtMs?: number;
  readonly boot?: string;
  /** Why it could not sign in. With this, the undo is decided. */
  readonly fault?: string;
};

type Reboot = {
  /** The boot in which the job asked for it. */
  readonly boot: string;
  readonly giveUpAtMs: number;
  readonly isWholeJob: boolean;
};

function signalIfAlive(mark: string, signal: number, wholeGroup: boolean): void {
  try {
    if (isAlive(mark)) process.kill(wholeGroup ? -pidOf(mark) : pidOf(mark), signal);
  } catch {
    // It ended between the two calls.
  }
}

/**
 * The jobs that a minion has started and the master has not yet stored the return of. For each there is `JID.job`
 * with its process, `JID.commands` with the commands that it is running, and at its end `JID.return`: the outbox.
 * One that waits for a free place has `JID.waiting`, and one that the minion started by itself `JID.own`.
 * One whose return waits for the next boot has `JID.reboot`. One that is undone if it cuts the minion off has
 * `JID.duty`, and the sealed pillar for that undo in `JID.pillar`.
 */
export class Journal {
  private readonly outbox: string;
  /** Usually in memory, so that a job can still start on a full disk, such as the one that will make room. */
  private readonly processes: string;

  constructor({ data_dir, sock_dir }: { readonly data_dir: string; readonly sock_dir: string }) {
    this.outbox = join(data_dir, 'jobs');
    this.processes = join(sock_dir, 'jobs');
  }

  /** The jobs that have one of these files, oldest first. */
  jids(parts: readonly string[] = ['job', 'return']): string[] {
    const names = [this.outbox, this.processes].filter(existsSync).flatMap((folder) => readdirSync(folder));
    const found = names.filter((name) => /^\d{20}\./.test(name) && parts.includes(name.slice(21)));
    return [...new Set(found.map((name) => name.slice(0, 20)))].sort();
  }

  recordWaiting(jid: string, description: Mapping): void {
    makePrivateFolder(this.processes);
    writeAtomically(this.fileOf(jid, 'waiting'), packStored([markOf(process.pid), description]), { durable: false });
  }

  isWaiting(jid: string): boolean {
    return existsSync(this.fileOf(jid, 'waiting'));
  }

  /** True for just one caller, which settles the race between starting a job and killing it. */
  endWaiting(jid: string): boolean {
    try {
      unlinkSync(this.fileOf(jid, 'waiting'));
      return true;
    } catch {
      return false;
    }
  }

  /** The master knows nothing of such a job, so what it is to be told must last as long as the return. */
  recordOwn(job: OwnJob): void {
    this.writeToLast(`${job.jid}.own`, packStored(job));
  }

  ownJobOf(jid: string): Value | undefined {
    return this.read(jid, 'own');
  }

  recordReboot(jid: string, reboot: Reboot | undefined): void {
    if (reboot) this.writeToLast(`${jid}.reboot`, packStored(reboot));
    else rmSync(this.fileOf(jid, 'reboot'), { force: true });
  }

  rebootOf(jid: string): Reboot | undefined {
    const stored = this.read(jid, 'reboot');
    return stored === undefined ? undefined : (Object.fromEntries(stored as Mapping) as Reboot);
  }

  /** It throws unless the duty will outlast a reboot. */
  recordDuty(jid: string, duty: Duty): void {
    writeAtomically(join(makePrivateFolder(this.outbox), `${jid}.duty`), packStored(duty));
  }

  hasDuty(jid: string): boolean {
    return existsSync(this.fileOf(jid, 'duty'));
  }

  dutyOf(jid: string): Duty | undefined {
    const stored = this.read(jid, 'duty');
    return stored === undefined ? undefined : (Object.fromEntries(stored as Mapping) as Duty);
  }

  endDuty(jid: string): void {
    for (const part of ['duty', 'pillar']) rmSync(this.fileOf(jid, part), { force: true });
  }

  recordPillar(jid: string, sealed: string): void {
    this.writeToLast(`${jid}.pillar`, packStored(sealed));
  }

  pillarOf(jid: string): string | undefined {
    return this.read(jid, 'pillar') as string | undefined;
  }

  /** It need not outlast a power cut: the master has the claim, and calls a job that we have lost interrupted. */
  recordStart(jid: string, pid: number, description: Mapping): void {
    makePrivateFolder(this.processes);
    writeAtomically(this.fileOf(jid, 'job'), packStored([markOf(pid), description]), { durable: false });
  }

  recordCommands(jid: string, groups: readonly number[]): void {
    try {
      writeFileSync(this.fileOf(jid, 'commands'), groups.map(markOf).join('\n'), { mode: 0o600 });
    } catch {
      // A full disk must not fail the command; a kill then only misses it.
    }
  }

  recordReturn(jid: string, result: JobReturn): void {
    this.writeToLast(`${jid}.return`, packStored(result));
  }

  returnOf(jid: string): JobReturn | undefined {
    const stored = this.read(jid, 'return');
    return stored === undefined ? undefined : (Object.fromEntries(stored as Mapping) as JobReturn);
  }

  /** The job's process, while it is at work on this job: after the return it may take another. */
  processOf(jid: string): RunningJob | undefined {
    const entry = this.liveEntry(jid, 'job');
    const hasReturned = (): boolean => existsSync(this.fileOf(jid, 'return'));
    if (!entry || hasReturned()) return undefined;
    const [mark, description] = entry;
    const signal = (number: number): void => {
      if (hasReturned() || !existsSync(this.fileOf(jid, 'job'))) return;
      signalIfAlive(mark, number, false);
      // On any other signal the job's process ends its commands itself.
      if (number === SIGKILL) this.killCommands(jid);
    };
    return { jid, pid: pidOf(mark), description, signal };
  }

  /** Those that wait come first, with the pid 0, so that killing all jobs in turn starts none. */
  running(): RunningJob[] {
    const waiting = this.jids(['waiting']).flatMap((jid) => {
      const description = this.liveEntry(jid, 'waiting')?.[1];
      const signal = (number: number): void => {
        if (!(ENDING_SIGNALS.includes(number) && this.endWaiting(jid))) this.processOf(jid)?.signal(number);
      };
      return description ? { jid, pid: 0, description, signal } : [];
    });
    return [...waiting, ...this.jids(['job']).flatMap((jid) => this.processOf(jid) ?? [])];
  }

  killCommands(jid: string): void {
    const marks = readIfPresent(this.fileOf(jid, 'commands'))?.toString().split('\n') ?? [];
    for (const mark of marks) signalIfAlive(mark, SIGKILL, true);
  }

  forget(jid: string): void {
    for (const part of ['duty', 'pillar', 'waiting', 'commands', 'job', 'return', 'own', 'reboot'])
      rmSync(this.fileOf(jid, part), { force: true });
  }

  private liveEntry(jid: string, part: string): [mark: string, description: Mapping] | undefined {
    try {
      const entry = this.read(jid, part) as [string, Mapping] | undefined;
      return entry && isAlive(entry[0]) ? entry : undefined;
    } catch {
      // Only a power cut leaves this file damaged, and that ended the process too.
      return undefined;
    }
  }

  private read(jid: string, part: string): Value | undefined {
    const bytes = readIfPresent(this.fileOf(jid, part));
    return bytes && unpackStored(bytes, this.fileOf(jid, part));
  }

  /** Where the outbox is full or read-only, it still outlasts the daemon and the master, though not the host. */
  private writeToLast(name: string, content: Uint8Array): void {
    try {
      writeAtomically(join(makePrivateFolder(this.outbox), name), content);
    } catch {
      writeAtomically(join(makePrivateFolder(this.processes), name), content);
    }
  }

  private fileOf(jid: string, part: string): string {
    const inMemory = join(this.processes, `${jid}.${part}`);
    return LASTING_PARTS.includes(part) && !existsSync(inMemory) ? join(this.outbox, `${jid}.${part}`) : inMemory;
  }
}
