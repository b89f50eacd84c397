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
  writeFileSync,
} from 'node:fs';
import { resolve } from 'node:path';

export const ROOT = '/srv/faults';
const BIN = resolve(import.meta.dirname, '../../dist/bin');

const nft = (rules) => execFileSync('nft', ['-f', '-'], { input: rules });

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
  constructor(name, address, settings) {
    Object.assign(this, { name, address, folder: `${ROOT}/${name}`, role: name === 'master' ? 'master' : 'minion' });
    this.disk = `${this.folder}/var/lib`;
    mkdirSync(this.disk, { recursive: true });
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${this.role === 'master' ? 32 : 1}m`, 'disk', this.disk]);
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
  }

  /** Also those that an earlier daemon started. */
  jobProcesses() {
    const isOurs = (pid) => {
      try {
        const environment = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
        return (
          environment.includes(`FAULT_HOST=${this.name}`) &&
          readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('job-process')
        );
      } catch {
        return false;
      }
    };
    return readdirSync('/proc').map(Number).filter(isOurs);
  }

  /** True if that cut a job off before its return was in the outbox. */
  killJobs(jid, withCommands) {
    const pids = this.jobProcesses();
    const wasFinished = existsSync(`${this.disk}/saltern/minion/jobs/${jid}.return`);
    for (const pid of pids) {
      kill(pid, 'SIGSTOP');
      for (const group of withCommands ? childrenOf(pid) : []) kill(-group);
      kill(pid);
    }
    return pids.length > 0 && !wasFinished;
  }

  // Each fault returns what ends it.

  killDaemon() {
    this.daemon.kill('SIGKILL');
    return () => this.exited.then(() => this.start());
  }

  freeze() {
    this.daemon.kill('SIGSTOP');
    return () => this.daemon.kill('SIGCONT');
  }

  dropPackets(percent) {
    const chance = percent < 100 ? `numgen random mod 100 < ${percent}` : '';
    const rules = ['saddr', 'daddr'].map((side) => `ip ${side} ${this.address} ${chance} drop`).join('\n');
    nft(`table ip ${this.name} { chain lossy { type filter hook input priority 0\n${rules}\n}\n}`);
    return () => nft(`delete table ip ${this.name}`);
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
