// The daemons of the fault test, each with a small disk and an address of its own, and what can befall them.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { resolve } from 'node:path';

export const ROOT = '/srv/faults';
const BIN = resolve(import.meta.dirname, '../../dist/bin');

const nft = (rules) => execFileSync('nft', ['-f', '-'], { input: rules });

/** Returns what ends it. */
export function dropMatching(name, matches, percent = 100) {
  const chance = percent < 100 ? `numgen random mod 100 < ${percent}` : '';
  const rules = matches.map((match) => `${match} ${chance} drop`).join('\n');
  nft(`table ip ${name} { chain lossy { type filter hook input priority 0\n${rules}\n}\n}`);
  return () => nft(`delete table ip ${name}`);
}

function childrenOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

function kill(pid, signal = 'SIGKILL') {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended by itself.
  }
}

export class Host {
  /** `traffic` are nftables' matches for its packets on the bus. */
  constructor(role, name, traffic, settings) {
    Object.assign(this, { role, name, traffic, settings, folder: `${ROOT}/${name}` });
    this.disk = `${this.folder}/var/lib`;
    mkdirSync(this.disk, { recursive: true });
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${this.role === 'master' ? 32 : 1}m`, 'disk', this.disk]);
    // The masters of a cluster have the same keys.
    if (settings.store) {
      mkdirSync(`${ROOT}/cluster-etc`, { recursive: true });
      symlinkSync(`${ROOT}/cluster-etc`, `${this.folder}/etc`);
    }
    writeFileSync(`${this.folder}/${this.role}`, JSON.stringify({ root_dir: this.folder, ...settings }));
  }

  start() {
    const output = openSync(`${this.folder}/output`, 'a');
    const env = { ...process.env, FAULT_HOST: this.name };
    this.daemon = spawn(process.execPath, [`${BIN}/salt-${this.role}`, '-c', this.folder], {
      env,
      stdio: ['ignore', output, output],
    });
    this.exited = once(this.daemon, 'exit');
    this.isKilled = false;
    // A master does not start while its database is away, and a service manager would try again.
    void this.exited.then(() => this.settings.store && !this.isKilled && this.start());
  }

  /** Also those that an earlier daemon started. */
  jobProcesses() {
    const isOurs = (pid) => {
      try {
        const environment = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
        return (
          environment.includes(`FAULT_HOST=${this.name}`) &&
          readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('salt-job')
        );
      } catch {
        return false;
      }
    };
    return readdirSync('/proc').map(Number).filter(isOurs);
  }

  /** From its start until the master has its return. A job's process may stay on, as a spare. */
  hasJob(jid) {
    return existsSync(`${this.folder}/var/run/salt/minion/jobs/${jid}.job`);
  }

  /** True if that cut a job off before its return was in the outbox. */
  killJobs(jid, withCommands) {
    const pids = this.jobProcesses();
    for (const pid of pids) kill(pid, 'SIGSTOP');
    const isCutOff = this.hasJob(jid) && !existsSync(`${this.disk}/saltern/minion/jobs/${jid}.return`);
    for (const pid of pids) {
      for (const group of withCommands ? childrenOf(pid) : []) kill(-group);
      kill(pid);
    }
    return pids.length > 0 && isCutOff;
  }

  // Each fault returns what ends it.

  killDaemon() {
    this.isKilled = true;
    this.daemon.kill('SIGKILL');
    return () => this.exited.then(() => this.start());
  }

  freeze() {
    this.daemon.kill('SIGSTOP');
    return () => this.daemon.kill('SIGCONT');
  }

  dropPackets(percent) {
    return dropMatching(this.name, this.traffic, percent);
  }

  fillDisk() {
    try {
      for (;;) appendFileSync(`${this.disk}/filler`, Buffer.alloc(2 ** 20));
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
    return () => rmSync(`${this.disk}/filler`);
  }
}
