import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JobReturn } from '@saltern/bus';
import type { Mapping, Value } from '@saltern/data';
import { isAlive, makePrivateFolder, markOf, pidOf, readIfPresent, writeAtomically } from '@saltern/disk';
import type { RunningJob } from '@saltern/engine';
import { packStored, unpackStored } from '../stored.ts';

const SIGKILL = 9;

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
 */
export class Journal {
  private readonly outbox: string;
  /** Usually in memory, so that a job can still start on a full disk, such as the one that will make room. */
  private readonly processes: string;

  constructor({ data_dir, sock_dir }: { readonly data_dir: string; readonly sock_dir: string }) {
    this.outbox = join(data_dir, 'jobs');
    this.processes = join(sock_dir, 'jobs');
  }

  jids(): string[] {
    const names = [this.outbox, this.processes].filter(existsSync).flatMap((folder) => readdirSync(folder));
    return [...new Set(names.flatMap((name) => /^(\d{20})\.(job|return)$/.exec(name)?.[1] ?? []))].sort();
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
    makePrivateFolder(this.outbox);
    writeAtomically(this.fileOf(jid, 'return'), packStored(result));
  }

  returnOf(jid: string): JobReturn | undefined {
    const stored = this.read(jid, 'return');
    return stored === undefined ? undefined : (Object.fromEntries(stored as Mapping) as JobReturn);
  }

  /** The job's process, if it lives. */
  processOf(jid: string): RunningJob | undefined {
    let entry: [string, Mapping] | undefined;
    try {
      entry = this.read(jid, 'job') as typeof entry;
    } catch {
      // Only a power cut leaves this file damaged, and that ended the process too.
    }
    if (!entry || !isAlive(entry[0])) return undefined;
    const [mark, description] = entry;
    const signal = (number: number): void => {
      signalIfAlive(mark, number, false);
      // On any other signal the job's process ends its commands itself.
      if (number === SIGKILL) this.killCommands(jid);
    };
    return { jid, pid: pidOf(mark), description, signal };
  }

  running(): RunningJob[] {
    return this.jids().flatMap((jid) => (existsSync(this.fileOf(jid, 'return')) ? [] : (this.processOf(jid) ?? [])));
  }

  killCommands(jid: string): void {
    const marks = readIfPresent(this.fileOf(jid, 'commands'))?.toString().split('\n') ?? [];
    for (const mark of marks) signalIfAlive(mark, SIGKILL, true);
  }

  forget(jid: string): void {
    for (const part of ['commands', 'job', 'return']) rmSync(this.fileOf(jid, part), { force: true });
  }

  private read(jid: string, part: string): Value | undefined {
    const bytes = readIfPresent(this.fileOf(jid, part));
    return bytes && unpackStored(bytes, this.fileOf(jid, part));
  }

  private fileOf(jid: string, part: string): string {
    return join(part === 'return' ? this.outbox : this.processes, `${jid}.${part}`);
  }
}
