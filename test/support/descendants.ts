import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

function processesWith(variable) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`).includes(variable);
    } catch {
      return false;
    }
  });
}

/**
 * A daemon's jobs and helpers outlive it, in sessions of their own, and would go on writing into a folder that is being
 * removed. All inherit `env`, by which `killAll` finds them.
 */
export function markDescendants() {
  const mark = randomUUID();
  return {
    env: { TEST_DESCENDANT_OF: mark },
    async killAll() {
      for (let pids = processesWith(mark); pids.length > 0; pids = processesWith(mark)) {
        for (const pid of pids) {
          try {
            process.kill(Number(pid), 'SIGKILL');
          } catch {
            // It has ended by itself.
          }
        }
        await sleep(10);
      }
    },
  };
}
