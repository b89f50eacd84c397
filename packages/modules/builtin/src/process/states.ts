import { arg, defineState, type Step, settled } from '@saltern/kit';
import * as z from 'zod';
import { readProcesses, signalArg } from '../ps/processes.ts';

type Killing = Step & Readonly<{ pids: readonly number[]; signal: number }>;

const absent = defineState({
  doc: 'Signals each process whose command line holds a text. The run itself and what started it are spared.',
  examples: ['old-worker --queue:\n  process.absent:\n    - user: shop'],
  undoable: 'no',
  args: z.object({
    name: arg.text.refine((text) => text.trim() !== '', 'must not be empty').describe('Text of the command line.'),
    user: arg.text.optional().describe("Only this user's processes."),
    signal: signalArg,
  }),
  inspect({ name, user }, { host }) {
    const others = new Map(readProcesses(host).map((each) => [each.pid, each]));
    for (let own = others.get(host.process.pid); own; own = others.get(own.ppid)) others.delete(own.pid);
    return [...others.values()]
      .filter((each) => each.cmdline.join(' ').includes(name) && each.username === (user ?? each.username))
      .map(({ pid }) => pid);
  },
  plan({ signal }, pids) {
    if (pids.length === 0) return settled('No matching processes running');
    const steps: Killing[] = [{ pids, signal }];
    return { steps, would: `${pids.length} processes will be killed`, did: 'No matching processes running' };
  },
  apply({ pids, signal }: Killing, { host }) {
    const killed = pids.filter((pid) => host.process.signal(pid, signal));
    return killed.length > 0 ? { comment: `Killed ${killed.length} processes`, changes: { killed } } : {};
  },
});

export const states = { absent };
