// How the work that a run sets off is traced back to it, which is what lets the reactor notice a loop.

/** The keyword by which an orchestration signs its calls of runners and wheel functions. */
export const ORCHESTRATION_KEYWORD = '__orchestration_jid__';

/** The entry by which it signs the metadata of its jobs. */
export const ORCHESTRATION_ENTRY = 'orchestration_jid';

let sender: string | undefined;

/** For an event whose data is the user's alone. Listeners are called at once, and can then ask `sendingRun`. */
export function sendAs(jid: string, emit: () => void): void {
  sender = jid;
  try {
    emit();
  } finally {
    sender = undefined;
  }
}

export const sendingRun = (): string | undefined => sender;
