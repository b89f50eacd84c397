// Kills the process just before its Nth call that changes a file, so that a seed decides where a run ends.
const fs = require('node:fs');

const CHANGING =
  'writeFileSync renameSync mkdirSync rmdirSync unlinkSync symlinkSync chmodSync fsyncSync fdatasyncSync';
let left = Number(process.env.KILL_AT);

for (const name of CHANGING.split(' ')) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (--left === 0) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
