import { homedir, tmpdir } from 'node:os';
import { errorCode } from '@saltern/values';
import type { ProcessControl } from '../process.ts';

export const localProcess: ProcessControl = {
  get pid() {
    return process.pid;
  },
  get uid() {
    return process.geteuid?.() ?? 0;
  },
  get gid() {
    return process.getegid?.() ?? 0;
  },
  get env() {
    return process.env;
  },
  get program() {
    return process.argv[1] ?? process.execPath;
  },
  architecture: process.arch,
  umask: () => process.umask(),
  cwd: () => process.cwd(),
  home: () => homedir(),
  temporaryFolder: () => tmpdir(),
  setVariable(name, value) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  },
  signal(pid, signal) {
    try {
      return process.kill(pid, signal);
    } catch (error) {
      if (errorCode(error) === 'ESRCH') return false;
      throw error;
    }
  },
};
